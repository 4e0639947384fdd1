#include "server/host/inbox.h"

#include "server/host/limits.h"

#include <string.h>

// Where that stamp is, or would go.
static size_t place_of(const tb_inbox *inbox, uint64_t stamp) {
    size_t place = inbox->inputs.count;
    while (place > 0 && inbox->inputs.items[place - 1].stamp >= stamp) {
        place--;
    }
    return place;
}

static int32_t lead_of(uint64_t stamp, uint64_t tick) {
    uint64_t distance = stamp > tick ? stamp - tick : tick - stamp;
    int32_t size = distance < INT32_MAX ? (int32_t)distance : INT32_MAX;
    return stamp > tick ? size : -size;
}

// False when memory runs out.
static bool encode(const tb_msg_Input *input, tb_packet **encoded) {
    if (input->commands.count > TB_LIMIT_INPUT_COMMANDS) {
        return true;
    }
    tb_arena scratch = {0};
    tb_bytes bytes;
    bool done = tb_encode(&tb_type_Input, input, &scratch, &bytes, NULL) &&
                (bytes.size > TB_LIMIT_INPUT || (*encoded = tb_packet_copy(bytes)) != NULL);
    tb_arena_free(&scratch);
    return done;
}

// One that finds no room is as one that was lost on the way, and may come again.
static void add(tb_inbox *inbox, const tb_msg_Input *input, uint64_t next_tick) {
    size_t place = place_of(inbox, input->tick);
    size_t count = inbox->inputs.count;
    if (input->tick < inbox->least_stamp || (place < count && inbox->inputs.items[place].stamp == input->tick)) {
        return;
    }
    inbox->has_lead = true;
    inbox->lead = lead_of(input->tick, next_tick);
    tb_waiting_input kept = {.stamp = input->tick};
    if (inbox->lead <= TB_LIMIT_INPUT_LEAD && count < TB_LIMIT_WAITING_INPUTS &&
        tb_reserve(&inbox->inputs, count + 1) && encode(input, &kept.encoded)) {
        memmove(&inbox->inputs.items[place + 1], &inbox->inputs.items[place], (count - place) * sizeof kept);
        inbox->inputs.items[place] = kept;
        inbox->inputs.count++;
    }
}

void tb_inbox_add(tb_inbox *inbox, const tb_msg_Inputs *inputs, uint64_t next_tick) {
    for (size_t i = 0; i < inputs->inputs.count; i++) {
        add(inbox, &inputs->inputs.items[i], next_tick);
    }
}

static void forget_oldest(tb_inbox *inbox, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tb_packet_release(inbox->inputs.items[i].encoded);
    }
    inbox->inputs.count -= count;
    for (size_t i = 0; i < inbox->inputs.count; i++) {
        inbox->inputs.items[i] = inbox->inputs.items[i + count];
    }
}

void tb_inbox_spend(tb_inbox *inbox, uint64_t stamp) {
    inbox->least_stamp = stamp + 1;
    forget_oldest(inbox, place_of(inbox, inbox->least_stamp));
}

void tb_inbox_free(tb_inbox *inbox) {
    forget_oldest(inbox, inbox->inputs.count);
    tb_array_free(&inbox->inputs);
    *inbox = (tb_inbox){0};
}
