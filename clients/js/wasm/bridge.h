// The predictor as JavaScript calls it: with numbers, and with encoded messages in a mailbox.
//
// Each instance of the WebAssembly module has one predictor. A call that fails leaves its sentence in the mailbox.
#pragma once

#include "sim/base/array.h"

#if defined(__wasm__)
#define TB_EXPORT __attribute__((visibility("default")))
#else
#define TB_EXPORT
#endif

enum {
    TB_PREDICTION_NUMBERS = 19
};

// Makes the mailbox that large, for a message to be written there. NULL when memory runs out.
TB_EXPORT uint8_t *tb_bridge_reserve(size_t size);

// What the last call left in it.
TB_EXPORT const uint8_t *tb_bridge_mailbox(void);
TB_EXPORT size_t tb_bridge_mailbox_size(void);

// These take a ServerMessage and a Command.
TB_EXPORT bool tb_bridge_apply(double time);
TB_EXPORT bool tb_bridge_command(void);

// Returns the numbers of a tb_prediction, in order, and leaves any Inputs to be sent. It follows a tb_bridge_reserve.
TB_EXPORT const double *tb_bridge_advance(double time, double at_tick);
