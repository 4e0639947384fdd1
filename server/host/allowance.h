// Rate limits: points that come back at a steady rate, up to what two seconds bring. For the loop thread.
#pragma once

#include "sim/base/error.h"
#include "sim/base/keyed.h"

// All zeros is full.
typedef struct tb_allowance {
    double full_time; // by tb_seconds
} tb_allowance;

// False, with nothing spent, if it has too few. `rate` is in points a second.
bool tb_spend(tb_allowance *allowance, size_t points, double rate);

// The allowances of guests, which outlast their connections. All zeros is ready for use.
typedef struct tb_accounts {
    TB_KEYED(tb_allowance) allowances;
    size_t sweep_count; // at which the full ones are next forgotten
} tb_accounts;

bool tb_charge(tb_accounts *accounts, uint64_t account, size_t points, tb_error *error);
void tb_accounts_free(tb_accounts *accounts);
