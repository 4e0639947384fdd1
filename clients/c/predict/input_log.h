// What a player wants next, and the inputs that it has stamped so far.
#pragma once

#include "proto/codec.h"

enum {
    TB_LOGGED_TICKS = 256,
    TB_MOST_DEEDS = 6, // in one input, besides its drive
};

// A command that is sent once, in far less room than a tb_msg_Command.
typedef struct tb_deed {
    pb_size_t tag;
    union {
        tb_msg_DriveVehicle drive_vehicle;
        tb_msg_Grab grab;
        tb_msg_MoveHold move_hold;
        tb_msg_Release release;
    } action;
} tb_deed;

typedef struct tb_input {
    uint64_t tick;
    double sent_at;
    bool is_stamped, has_drive;
    tb_msg_DriveCharacter drive;
    size_t deed_count;
    tb_deed deeds[TB_MOST_DEEDS];
} tb_input;

// All zeros is empty.
typedef struct tb_input_log {
    tb_input wish;   // for the next stamp
    uint64_t oldest; // no input before it is sent again
    uint64_t next;   // above every stamp so far
    tb_input inputs[TB_LOGGED_TICKS];
} tb_input_log;

// Adds a command to the wish, in place of an earlier one of its kind for the same body. See tb_player_command.
bool tb_input_log_wish(tb_input_log *log, const tb_msg_Command *command, tb_arena *scratch, tb_error *error);

// Makes the wish the input for `tick`, which is at least `next`. `character` is the default body, and may be 0.
void tb_input_log_stamp(tb_input_log *log, uint64_t tick, uint32_t character, double time);

// The same for an input with no commands. The wish waits for a later one.
void tb_input_log_stamp_blank(tb_input_log *log, uint64_t tick, double time);

// NULL if none has that stamp.
const tb_input *tb_input_log_find(const tb_input_log *log, uint64_t tick);

// Lists those from `oldest` on. Those before `timely` would come late and be folded into later ones, so they are left
// out unless they have a jump or a deed. False when memory runs out.
bool tb_input_log_list(const tb_input_log *log, uint64_t timely, tb_arena *arena, tb_msg_Inputs *inputs);

// Forgets the inputs and the deeds, but not the drive.
void tb_input_log_clear(tb_input_log *log);
