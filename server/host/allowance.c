#include "server/host/allowance.h"

#include "server/host/limits.h"
#include "sim/base/clock.h"

#include <math.h>

bool tb_spend(tb_allowance *allowance, size_t points, double rate) {
    double now = tb_seconds();
    double full_time = fmax(allowance->full_time, now) + (double)points / rate;
    if (full_time > now + TB_LIMIT_BURST_SECONDS) {
        return false;
    }
    allowance->full_time = full_time;
    return true;
}

static void forget_full(tb_accounts *accounts) {
    double now = tb_seconds();
    for (size_t i = accounts->allowances.count; i-- > 0;) {
        if (accounts->allowances.items[i].full_time <= now) {
            tb_keyed_remove(&accounts->allowances, accounts->allowances.index.keys.items[i]);
        }
    }
    accounts->sweep_count = 2 * accounts->allowances.count + TB_LIMIT_PLAYERS;
}

bool tb_charge(tb_accounts *accounts, uint64_t account, size_t points, tb_error *error) {
    if (points == 0) {
        return true;
    }
    if (accounts->allowances.count >= accounts->sweep_count) {
        forget_full(accounts);
    }
    tb_allowance *allowance = tb_keyed_add(&accounts->allowances, account);
    if (!allowance) {
        return tb_fail_memory(error);
    }
    return tb_spend(allowance, points, TB_LIMIT_GUEST_POINTS) ||
           tb_fail(error, TB_RATE_LIMITED, "the request costs %zu points, and the token has spent its %d a second",
                   points, TB_LIMIT_GUEST_POINTS);
}

void tb_accounts_free(tb_accounts *accounts) {
    tb_keyed_free(&accounts->allowances);
}
