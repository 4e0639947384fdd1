#include "clients/js/wasm/bridge.h"

#include "clients/c/predict/predictor.h"
#include "clients/c/unpacker.h"

#include <string.h>

// A scene can be large, and its memory is of more use to the predictor than waiting for another as large.
enum {
    MOST_KEPT_BYTES = 1 << 20
};

static tb_predictor *predictor;
static tb_unpacker unpacker;
static tb_arena arena; // for one call
static tb_bytes mailbox;
static tb_error error;

static bool conclude(bool is_done) {
    mailbox = (tb_bytes){(const uint8_t *)error.message, is_done ? 0 : strlen(error.message)};
    return is_done;
}

uint8_t *tb_bridge_reserve(size_t size) {
    (arena.reserved > MOST_KEPT_BYTES ? tb_arena_free : tb_arena_reset)(&arena);
    predictor = predictor ? predictor : tb_predictor_create();
    uint8_t *room = predictor ? TB_NEW_RAW(&arena, uint8_t, size) : NULL;
    if (conclude(room || tb_fail_memory(&error))) {
        mailbox = (tb_bytes){room, size};
    }
    return room;
}

const uint8_t *tb_bridge_mailbox(void) {
    return mailbox.data;
}

size_t tb_bridge_mailbox_size(void) {
    return mailbox.size;
}

bool tb_bridge_apply(double time) {
    tb_client_event event;
    return conclude(tb_decode(&tb_type_ServerMessage, mailbox, &arena, &event.message, &error) &&
                    tb_unpack_message(&unpacker, &arena, &event, &error) &&
                    tb_predictor_apply(predictor, &event.message, time, &error));
}

bool tb_bridge_command(void) {
    tb_msg_Command command;
    return conclude(tb_decode(&tb_type_Command, mailbox, &arena, &command, &error) &&
                    tb_predictor_command(predictor, &command, &error));
}

const double *tb_bridge_advance(double time, double at_tick) {
    static double numbers[TB_PREDICTION_NUMBERS];
    tb_msg_Inputs inputs;
    const tb_prediction *now = tb_predictor_advance(predictor, time, at_tick, &inputs);
    const double given[] = {
        now->body_id,
        now->position[0],
        now->position[1],
        now->position[2],
        now->rotation[0],
        now->rotation[1],
        now->rotation[2],
        now->rotation[3],
        now->velocity[0],
        now->velocity[1],
        now->velocity[2],
        now->ground_id,
        now->tick,
        now->at_tick,
        now->round_trip,
        now->is_checked,
        now->correction,
        (double)now->late_inputs,
        (double)now->replayed_ticks,
    };
    _Static_assert(sizeof given == sizeof numbers, "every number is listed");
    tb_arena_reset(&arena);
    if (inputs.inputs.count == 0 || !tb_encode(&tb_type_Inputs, &inputs, &arena, &mailbox, NULL)) {
        mailbox.size = 0;
    }
    return memcpy(numbers, given, sizeof numbers);
}
