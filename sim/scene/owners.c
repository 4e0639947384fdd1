#include "sim/scene/owners.h"

#include "sim/base/ids.h"
#include "sim/scene/records.h"

// The bodies of one owner. It lasts for as long as any record names that owner, be it only staged.
typedef struct tb_estate {
    tb_bytes owner; // with its terminator, so that the records' messages can share it
    size_t record_count;
    TB_ARRAY(tb_body_id) ids; // rising, with room for every record
} tb_estate;

static tb_bytes key_of(const char *owner) {
    tb_bytes name = tb_name_key(owner);
    return (tb_bytes){name.data, name.size + 1};
}

bool tb_join_estate(tb_simulation *simulation, tb_body_record *record, tb_error *error) {
    tb_bytes key = key_of(record->message.owner);
    if (key.size == 1) {
        record->message.owner = NULL;
        return true;
    }
    tb_estate *estate = tb_table_get(&simulation->estates, key);
    if (!estate) {
        estate = tb_table_add_owned(&simulation->estates, sizeof *estate, &key);
        if (!estate) {
            return tb_fail_memory(error);
        }
        estate->owner = key;
    }
    record->estate = estate;
    record->message.owner = (const char *)estate->owner.data;
    estate->record_count++;
    return tb_reserve(&estate->ids, estate->record_count) || tb_fail_memory(error);
}

void tb_leave_estate(tb_simulation *simulation, tb_body_record *record) {
    tb_estate *estate = record->estate;
    if (estate && --estate->record_count == 0) {
        tb_table_remove(&simulation->estates, estate->owner);
        tb_array_free(&estate->ids);
        free(estate);
    }
}

// The index of the first id that is at least the record's.
static size_t place_of(const tb_body_record *record) {
    return tb_place_among_ids(record->estate->ids.items, record->estate->ids.count, record->message.id);
}

void tb_list_as_owned(const tb_body_record *record) {
    if (record->estate) {
        size_t at = place_of(record);
        tb_body_id *ids = record->estate->ids.items;
        memmove(ids + at + 1, ids + at, (record->estate->ids.count++ - at) * sizeof *ids);
        ids[at] = record->message.id;
    }
}

void tb_unlist_as_owned(const tb_body_record *record) {
    if (record->estate) {
        size_t at = place_of(record);
        tb_body_id *ids = record->estate->ids.items;
        memmove(ids + at, ids + at + 1, (--record->estate->ids.count - at) * sizeof *ids);
    }
}

tb_body_id tb_simulation_find_body(const tb_simulation *simulation, const char *name, tb_body_id id) {
    const tb_body_record *record =
        name ? tb_table_get(&simulation->names, tb_name_key(name)) : tb_body_with_id(simulation, id);
    return record ? record->message.id : 0;
}

const char *tb_simulation_owner(const tb_simulation *simulation, tb_body_id id) {
    const tb_body_record *record = tb_body_with_id(simulation, id);
    return record ? record->message.owner : NULL;
}

const tb_body_id *tb_simulation_owned(const tb_simulation *simulation, const char *owner, size_t *count) {
    const tb_estate *estate = tb_table_get(&simulation->estates, key_of(owner));
    *count = estate ? estate->ids.count : 0;
    return estate ? estate->ids.items : NULL;
}

const char *tb_simulation_next_owner(const tb_simulation *simulation, size_t *place) {
    while (simulation->estates.count > 0 && *place < simulation->slots.count) {
        const tb_body_record *record = tb_body_in_slot(simulation, (*place)++);
        if (record && record->estate && record->estate->ids.items[0] == record->message.id) {
            return record->message.owner;
        }
    }
    return NULL;
}
