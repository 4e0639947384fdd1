// The queue of all that must be cooked: worlds, assets, and the collision that commands have ordered.
//
// Each is hashed, cooked by a child process unless the cache has it or an equal one is cooking, and then checked and
// built off the loop.
#pragma once

#include "server/host/cook_cache.h"
#include "server/host/delivery.h"
#include "server/host/world.h"

// Set the first three and the cache's limit, and zero the rest.
typedef struct tb_uploads {
    tb_facilities *facilities;

    // Takes over the delivery's simulation and the loan of the request.
    void (*on_built)(void *context, tb_request *request, const tb_delivery *delivery);
    void *context;

    tb_cook_cache cache;
    struct tb_upload *oldest;
    int importing_count, building_count;
    bool is_advancing;
} tb_uploads;

// Borrows a PutWorld, a PutAsset or a request with an order. One that fails is returned with its error, and `on_built`
// never sees it.
void tb_uploads_submit(tb_uploads *uploads, tb_request *request);

void tb_uploads_cancel_all(tb_uploads *uploads);
