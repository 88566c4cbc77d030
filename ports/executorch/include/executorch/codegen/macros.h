// For the headers that ExecuTorch's code generator writes.
#pragma once

#ifndef TORCH_API
#define TORCH_API
#endif
