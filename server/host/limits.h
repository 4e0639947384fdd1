// Every bound on what the server's clients can make it hold or wait for. docs/limits.md lists them for users.
#pragma once

enum {
    TB_KIB = 1024,
    TB_MIB = 1024 * TB_KIB,
};

// Counts.
enum {
    TB_LIMIT_CONNECTIONS = 10000,
    TB_LIMIT_SPARE_DESCRIPTORS = 64, // that connections leave for importers and the store
    TB_LIMIT_WORLDS = 4096,
    TB_LIMIT_WORLD_NAME = 64,       // characters
    TB_LIMIT_WORLD_REQUESTS = 1024, // waiting for one world
    TB_LIMIT_SESSION_REQUESTS = 64, // unanswered in one session, after which it is not read
    TB_LIMIT_IMPORTERS = 8,         // child processes at once, on a machine with as many cores
    TB_LIMIT_UPLOADS = 256,         // being imported, or waiting for it
    TB_LIMIT_REPLAYS = 4,           // of retained history, at once
    TB_LIMIT_RECALLS = 1024,        // requests that wait for one
    TB_LIMIT_ORDERS = 3,            // by one batch, whose world may change while it waits
    TB_LIMIT_WARNINGS = 100,        // from one import
    TB_LIMIT_INTEREST_IDS = 100000,
    TB_LIMIT_RECEIPTS = 64,          // from one subscriber between two snapshots
    TB_LIMIT_DATAGRAM_POSES = 16384, // in one frame; the rest wait as under a budget
    TB_LIMIT_EVENTS = 65536,         // of each kind, in one snapshot or one step's reply
};

// Of a game's players.
enum {
    TB_LIMIT_PLAYERS = 256,         // in one world
    TB_LIMIT_REMOVALS = 65536,      // names that one world remembers
    TB_LIMIT_INPUT = 512,           // bytes
    TB_LIMIT_INPUT_COMMANDS = 8,    // also the grabs and releases that wait for a later tick
    TB_LIMIT_INPUT_LEAD = 127,      // ticks
    TB_LIMIT_WAITING_INPUTS = 256,  // early or late
    TB_LIMIT_INTENTS = 24,          // commands in one tick, once late inputs are folded together
    TB_LIMIT_REFUSALS = 8,          // that a player is told of at once
    TB_LIMIT_REFUSAL_RATE = 2,      // and then in each second
    TB_LIMIT_STATUS_CHARACTERS = 4, // so that a status leaves most of a datagram for poses
    TB_LIMIT_GAME_MESSAGE = 64 * TB_KIB,
    TB_LIMIT_UNREAD_LETTERS = 8 * TB_MIB, // past this a subscriber is disconnected
};

// Of each guest, which is a player or a spectator.
enum {
    TB_LIMIT_GUEST_POINTS = 300,    // each second, for its requests; grant.c has their prices
    TB_LIMIT_GUEST_MESSAGES = 2000, // each second in one session, and as many datagrams
    TB_LIMIT_BURST_SECONDS = 2,     // how much of those may be saved up
    TB_LIMIT_PLAYER_SESSIONS = 16,
    TB_LIMIT_SPECTATOR_SESSIONS = 2048, // of one token, which a whole audience may share
    TB_LIMIT_GUEST_COMMANDS = 64,       // in one batch
    TB_LIMIT_GUEST_MESSAGE = 128 * TB_KIB,
    TB_LIMIT_GUEST_DECODED = 8 * TB_MIB,
};

// Sizes, in bytes.
enum {
    TB_LIMIT_HTTP_HEAD = 16 * TB_KIB,
    TB_LIMIT_HELLO = 4 * TB_KIB, // a message from a session that has not been welcomed
    TB_LIMIT_JSON = 8 * TB_MIB,  // parsing takes up to forty times as much
    TB_LIMIT_UPLOAD = 256 * TB_MIB,
    TB_LIMIT_MESSAGE = TB_LIMIT_UPLOAD + 4 * TB_KIB,
    TB_LIMIT_COOKED = 512 * TB_MIB,      // what an importer sends back
    TB_LIMIT_COOK_CACHE = 512 * TB_MIB,  // the answers that are kept for equal uploads
    TB_LIMIT_DECODED = 1024 * TB_MIB,    // memory for one decoded message or scene
    TB_LIMIT_BUFFERED = 1024 * TB_MIB,   // all waiting requests and importers' answers together
    TB_LIMIT_UNSENT = TB_MIB,            // past this a connection is not read, and its stream skips ahead
    TB_LIMIT_ALL_UNSENT = 1024 * TB_MIB, // past this the connection that has been behind the longest is closed
    TB_LIMIT_SLOWEST_RATE = 4 * TB_KIB,  // each second, of a body or message that has begun
    TB_LIMIT_LEAST_BUDGET = 1000,        // each second
    TB_LIMIT_IMPORTER_MIB = 4096,        // an importer's address space
};

// Times, in seconds.
enum {
    TB_LIMIT_OPENING_SECONDS = 10, // for an HTTP head, or a session's Hello
    TB_LIMIT_SILENCE_SECONDS = 30, // within a body or message
    TB_LIMIT_IDLE_SECONDS = 120,   // between HTTP requests
    TB_LIMIT_STALL_SECONDS = 300,  // for a peer to take any of what we send
    TB_LIMIT_PARTING_SECONDS = 2,  // to answer a peer that has closed its side, or when we are stopping
    TB_LIMIT_LINGER_SECONDS = 5,   // for a peer to read our last words and close
    TB_LIMIT_IMPORT_SECONDS = 120,
    TB_LIMIT_HOLD_SECONDS = 10,       // of one tick
    TB_LIMIT_CLOCK_SKEW_SECONDS = 60, // by which a token's signer may be ahead of us
    TB_LIMIT_ABSENT_SECONDS = 15,     // for a player's connection to acknowledge what we send
};

// A world that is further behind its clock than this gives the rest of the time up.
#define TB_LIMIT_CATCH_UP_SECONDS 0.25

// A world with a data folder waits rather than run further than this ahead of what is on disk.
#define TB_LIMIT_UNSTORED_SECONDS 0.25

// Poses go back to the session when datagrams have had no receipt for this long.
#define TB_LIMIT_RECEIPT_SECONDS 0.7

// A player's bodies stop after this much of the world's time without an input.
#define TB_LIMIT_INPUT_SILENCE_SECONDS 0.5
