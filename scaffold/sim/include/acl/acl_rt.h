// The runtime half of AscendCL, which acl.h has too.
#pragma once

#include "acl/acl.h"
