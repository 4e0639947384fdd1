include(Llhttp)
find_path(WSLAY_INCLUDE_DIR wslay/wslay.h REQUIRED)
find_library(WSLAY_LIBRARY wslay REQUIRED)

tumble_library(net
    SOURCES access.c greeting.c http.c http_head.c peer.c response.c router.c routes.c server.c session.c sha1.c
            subscription.c tcp.c token.c udp.c websocket.c
    USES tumble_stream tumble_llhttp "${WSLAY_LIBRARY}")
target_include_directories(tumble_net PRIVATE "${WSLAY_INCLUDE_DIR}")
target_compile_definitions(tumble_net PRIVATE TUMBLE_VERSION="${PROJECT_VERSION}")
