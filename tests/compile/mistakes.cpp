// Each mistake must fail to compile with one sentence. Without any, this must compile.
#include <collbench/collbench.hpp>
#include <collbench/transport/mpi.hpp>

using namespace collbench;

struct nameless {
  void operator()(comm<mpi>& c, call<all_reduce<float>> a) const { c.link().native(a); }
};

#if defined(NOT_A_TRANSPORT)
COLLBENCH(int, all_reduce<float>).bytes(8, 64);
#elif defined(NOT_A_COLLECTIVE)
COLLBENCH(mpi, float).bytes(8, 64);
#elif defined(NOT_A_TOPOLOGY)
COLLBENCH(mpi, all_reduce<float>, binding::inherit);
#elif defined(NOT_A_BINDING)
COLLBENCH(mpi, all_reduce<float>, topology::world, topology::world);
#elif defined(NOT_AN_ELEMENT)
COLLBENCH(mpi, all_reduce<std::string>);
#elif defined(NO_NAME)
COLLBENCH(mpi, all_reduce<float>).algorithms(nameless{});
#elif defined(OTHER_COLLECTIVE)
COLLBENCH(mpi, all_reduce<float>).algorithms(chain{});
#elif defined(OTHER_SIGNATURE)
COLLBENCH(mpi, all_reduce<float>).algorithm("f", [](const double*, double*, int, MPI_Comm) {});
#else
COLLBENCH(mpi, all_reduce<float>, topology::world, binding::inherit)
    .algorithms(ring{})
    .algorithm("f", [](const float*, float*, int, MPI_Comm) {});
COLLBENCH(mpi, broadcast<float>).algorithm("rooted", [](auto, auto, auto, int, MPI_Comm) {});
#endif
