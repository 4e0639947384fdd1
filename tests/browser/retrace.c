// Makes natively the calls that a test has made of the WebAssembly, and writes out all that each advance gives.
#include "clients/js/wasm/bridge.h"

#include <stdio.h>

enum {
    APPLY,
    COMMAND,
    ADVANCE
};

// Its message follows it.
typedef struct call {
    double kind, time, at_tick, size;
} call;

int main(void) {
    for (call next; fread(&next, sizeof next, 1, stdin) == 1;) {
        size_t size = (size_t)next.size;
        if (fread(tb_bridge_reserve(size), 1, size, stdin) != size) {
            return 1;
        }
        if (next.kind == ADVANCE) {
            fwrite(tb_bridge_advance(next.time, next.at_tick), sizeof(double), TB_PREDICTION_NUMBERS, stdout);
            fwrite(tb_bridge_mailbox(), 1, tb_bridge_mailbox_size(), stdout);
        } else if (!(next.kind == APPLY ? tb_bridge_apply(next.time) : tb_bridge_command())) {
            return 1;
        }
    }
    return 0;
}
