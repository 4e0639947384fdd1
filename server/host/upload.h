// Turns uploads into simulations: each is imported by a child process, then checked and built off the loop.
#pragma once

#include "server/host/world.h"

// Set the first three and zero the rest.
typedef struct tb_uploads {
    tb_facilities *facilities;

    // Takes over the simulation and the loan of the request. `notes` holds the import's warnings.
    void (*on_built)(void *context, tb_request *request, tb_simulation *simulation, const tb_msg_WorldInfo *notes);
    void *context;

    struct tb_upload *oldest;
    int started_count;
} tb_uploads;

// Borrows a PutWorld. One that fails is returned with its error, and `on_built` never sees it.
void tb_uploads_submit(tb_uploads *uploads, tb_request *request);

void tb_uploads_cancel_all(tb_uploads *uploads);
