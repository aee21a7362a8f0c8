// Names what a program and a compiled runner must have in common, because they share MPI's handles and the
// standard library's containers. The runner's entry points carry the name, so a program for another runner
// does not link.
#pragma once

#include <mpi.h>

#include <version>

#define COLLBENCH_QUOTE_EXPANDED(x) #x
#define COLLBENCH_QUOTE(x) COLLBENCH_QUOTE_EXPANDED(x)

// The version of the standard decides which of MPI's functions collbench calls.
#define COLLBENCH_MPI_STANDARD "_with_mpi_" COLLBENCH_QUOTE(MPI_VERSION)

// MPICH's descendants define its macros too.
#if defined(OPEN_MPI)
#define COLLBENCH_MPI_ABI "open_mpi_" COLLBENCH_QUOTE(OMPI_MAJOR_VERSION)
#elif defined(I_MPI_VERSION)
#define COLLBENCH_MPI_ABI "intel_mpi" COLLBENCH_MPI_STANDARD
#elif defined(CRAY_MPICH_VERSION)
#define COLLBENCH_MPI_ABI "cray_mpich" COLLBENCH_MPI_STANDARD
#elif defined(MVAPICH2_VERSION) || defined(MVAPICH_VERSION)
#define COLLBENCH_MPI_ABI "mvapich" COLLBENCH_MPI_STANDARD
#elif defined(MPICH)
#define COLLBENCH_MPI_ABI "mpich" COLLBENCH_MPI_STANDARD
#else
#define COLLBENCH_MPI_ABI "another_mpi" COLLBENCH_MPI_STANDARD
#endif

#if defined(_LIBCPP_VERSION)
#define COLLBENCH_LIBRARY_ABI "_and_libcxx"
#elif defined(_GLIBCXX_DEBUG)
#define COLLBENCH_LIBRARY_ABI "_and_glibcxx_debug"
#elif defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI
#define COLLBENCH_LIBRARY_ABI "_and_the_old_glibcxx_abi"
#else
#define COLLBENCH_LIBRARY_ABI ""
#endif

#define COLLBENCH_RUNNER_ABI "needs_collbench_built_for_" COLLBENCH_MPI_ABI COLLBENCH_LIBRARY_ABI
