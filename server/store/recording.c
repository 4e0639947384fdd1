#include "server/store/recording.h"

#include "server/store/keyframe.h"

#include <inttypes.h>
#include <string.h>

static const tb_container file_format = {
    "recording", {0x89, 'T', 'U', 'M', 'R', 'E', 'C', '\n'}, 1, &tb_type_Recording};
static const tb_container page_format = {
    "journal", {0x89, 'T', 'U', 'M', 'J', 'N', 'L', '\n'}, 1, &tb_type_JournalPage};

bool tb_is_recording(tb_bytes content) {
    return tb_container_matches(&file_format, content);
}

bool tb_seal_recording(const tb_msg_Recording *recording, tb_arena *arena, tb_bytes *content, tb_error *error) {
    return tb_container_seal(&file_format, recording, arena, content, error);
}

bool tb_seal_page(const tb_msg_JournalPage *page, tb_arena *arena, tb_msg_SealedPage *sealed, tb_error *error) {
    *sealed = (tb_msg_SealedPage){.first_tick = page->first_tick, .last_tick = page->first_tick + page->digests.count};
    return tb_container_seal(&page_format, page, arena, &sealed->content, error);
}

static bool check_entries(const tb_msg_JournalPage *page, tb_error *error) {
    uint64_t tick = page->first_tick;
    for (size_t i = 0; i < page->entries.count; i++) {
        const tb_msg_JournalEntry *entry = &page->entries.items[i];
        if (entry->tick < tick || entry->tick - page->first_tick > page->digests.count) {
            return tb_fail(error, TB_INVALID, "entries[%zu]: its tick is out of order", i);
        }
        tick = entry->tick;
        for (size_t j = 0; j < entry->commands.count; j++) {
            if (entry->commands.items[j].which_action == tb_msg_Command_step_tag) {
                return tb_fail(error, TB_INVALID, "entries[%zu]: a journal holds no step commands", i);
            }
        }
    }
    return true;
}

bool tb_open_page(const tb_msg_SealedPage *sealed, tb_arena *arena, tb_msg_JournalPage *page, tb_error *error) {
    bool is_open = tb_container_open(&page_format, sealed->content, arena, page, error) &&
                   ((page->first_tick == sealed->first_tick && sealed->last_tick >= sealed->first_tick &&
                     page->digests.count == sealed->last_tick - sealed->first_tick) ||
                    tb_fail(error, TB_INVALID, "the journal has other ticks than it is listed with")) &&
                   check_entries(page, error);
    return is_open || tb_fail_at(error, "after tick %" PRIu64, sealed->first_tick);
}

bool tb_cut_page(tb_msg_SealedPage *sealed, uint64_t tick, tb_arena *arena, tb_error *error) {
    tb_msg_JournalPage page;
    if (!tb_open_page(sealed, arena, &page, error)) {
        return false;
    }
    while (page.entries.count && page.entries.items[page.entries.count - 1].tick >= tick) {
        page.entries.count--;
        page.has_hash = false;
    }
    if (sealed->last_tick > tick && tick >= page.first_tick) {
        page.digests.count = tick - page.first_tick;
        page.has_hash = false;
    }
    return tb_seal_page(&page, arena, sealed, error);
}

static bool check_pages(const tb_msg_Recording *recording, tb_error *error) {
    tb_arena scratch = {.limit = TB_MOST_DECODED};
    uint64_t tick = recording->keyframes.items[0].tick;
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < recording->pages.count; i++) {
        const tb_msg_SealedPage *sealed = &recording->pages.items[i];
        tb_msg_JournalPage page;
        is_sound = sealed->first_tick == tick
                       ? tb_open_page(sealed, &scratch, &page, error)
                       : tb_fail(error, TB_INVALID, "pages[%zu]: it does not start at tick %" PRIu64, i, tick);
        tick = sealed->last_tick;
        tb_arena_reset(&scratch);
    }
    tb_arena_free(&scratch);
    return is_sound;
}

static bool check_keyframes(const tb_msg_Recording *recording, tb_error *error) {
    const tb_msg_Keyframe *keyframes = recording->keyframes.items;
    if (recording->keyframes.count == 0 || keyframes[0].next_page != 0) {
        return tb_fail(error, TB_INVALID, "the recording does not start with a keyframe");
    }
    for (size_t i = 1; i < recording->keyframes.count; i++) {
        uint64_t page = keyframes[i].next_page;
        if (page <= keyframes[i - 1].next_page || page > recording->pages.count ||
            recording->pages.items[page - 1].last_tick != keyframes[i].tick) {
            return tb_fail(error, TB_INVALID, "keyframes[%zu]: it does not follow the page before it", i);
        }
    }
    return true;
}

bool tb_open_recording(tb_bytes content, tb_arena *arena, tb_msg_Recording *recording, tb_error *error) {
    return tb_container_open(&file_format, content, arena, recording, error) && check_keyframes(recording, error) &&
           check_pages(recording, error) && tb_check_mesh_parts(recording, error);
}

const char *tb_other_engine(const tb_msg_Recording *recording) {
    for (size_t i = 0; i < recording->keyframes.count; i++) {
        const char *version = recording->keyframes.items[i].engine_version;
        if (!version || strcmp(version, TUMBLE_VERSION) != 0) {
            return version ? version : "?";
        }
    }
    return NULL;
}

void tb_warn_of_engine(tb_error *warning, const char *other_engine) {
    tb_error_set(warning, TB_OK, "Tumble %.31s recorded this history, so a replay by %s may not give the same bits",
                 other_engine, TUMBLE_VERSION);
}
