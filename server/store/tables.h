// What a store's sources share. For this folder alone.
#pragma once

#include "server/store/database.h"
#include "server/store/store.h"
#include "server/store/tally.h"

struct tb_store {
    tb_database database;
    tb_retention retention;
    tb_tally tally;
    tb_arena names; // of the files
};
