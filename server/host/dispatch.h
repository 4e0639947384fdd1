// The one way into a host for every request: which of its parts serves each kind. For the loop thread.
#pragma once

#include "server/host/delivery.h"
#include "server/host/host.h"

// Borrows any request that has been permitted, but for MintToken and those about a session itself.
void tb_dispatch(tb_host *host, tb_request *request);

// The `on_built` of a host's uploads, whose context is the host.
void tb_dispatch_built(void *context, tb_request *request, const tb_delivery *delivery);
