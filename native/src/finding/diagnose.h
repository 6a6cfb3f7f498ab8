/* Decides what a fault was, from the evidence alone: it reads no memory and no register. */
#pragma once

#include "finding/evidence.h"

/* Fills in the finding's kind, access, address and objects. False if no object is to blame. */
bool diagnose(const struct evidence *evidence, struct finding *finding);
