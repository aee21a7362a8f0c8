// The list of the built-in collectives.
#pragma once

#include <collbench/collective/all_gather.hpp>
#include <collbench/collective/all_gather_v.hpp>
#include <collbench/collective/all_reduce.hpp>
#include <collbench/collective/all_to_all.hpp>
#include <collbench/collective/all_to_all_v.hpp>
#include <collbench/collective/barrier.hpp>
#include <collbench/collective/broadcast.hpp>
#include <collbench/collective/gather.hpp>
#include <collbench/collective/neighbour_exchange.hpp>
#include <collbench/collective/ping_pong.hpp>
#include <collbench/collective/reduce.hpp>
#include <collbench/collective/reduce_scatter.hpp>
#include <collbench/collective/reduce_scatter_v.hpp>
#include <collbench/collective/scan.hpp>
#include <collbench/collective/scatter.hpp>
#include <collbench/collective/send_recv.hpp>

namespace collbench {

template <collective... Cs>
struct collective_list {};

/// The built-in collectives, with their types and operators left to the command line.
using all_collectives =
    collective_list<all_reduce<>, all_gather<>, reduce_scatter<>, broadcast<>, reduce<>, all_to_all<>,
                    all_to_all_v<>, all_gather_v<>, reduce_scatter_v<>, neighbour_exchange<>, gather<>,
                    scatter<>, scan<>, barrier, send_recv<>, ping_pong<>>;

}  // namespace collbench
