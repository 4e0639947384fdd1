// Trigonometry that gives the same bits on every machine, which the C library's does not.
#pragma once

// Good to a float's last place for angles up to a million radians.
float tb_sin(float angle);
float tb_cos(float angle);

// From -pi to pi; 0 at the origin.
float tb_atan2(float y, float x);
