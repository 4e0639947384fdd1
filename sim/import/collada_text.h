// Assimp takes the space round an element's text as part of it, and stops reading the text at a comment: it misses
// the up axis in "<up_axis> Z_UP </up_axis>", and refuses such a colour.
#pragma once

#include "sim/import/reader.h"

// The reader's content without those spaces and comments. Also warns of geometry that Assimp would silently leave out.
bool tb_tidy_collada(tb_reader *reader, tb_bytes *tidied);
