#pragma once

/// For a plain loop over many values: compiles it to vector instructions, and picks the widest that the
/// processor has when the program starts. Baseline x86-64 cannot even take the larger of two words at once.
#if defined(__x86_64__) && !defined(__clang__)
#define DREDGE_VECTORISED [[gnu::target_clones("avx2", "default"), gnu::optimize("vect-cost-model=dynamic")]]
#else
#define DREDGE_VECTORISED
#endif
