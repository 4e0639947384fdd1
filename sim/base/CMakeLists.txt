tumble_library(base SOURCES arena.c array.c clock.c cpu.c error.c hash.c ids.c keyed.c map.c nearest.c pool.c team.c text.c USES Threads::Threads m)
