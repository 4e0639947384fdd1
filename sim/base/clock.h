// Time for measuring and scheduling. Nothing that decides a tick may read it.
#pragma once

// Seconds from an arbitrary start, never running backwards.
double tb_seconds(void);
