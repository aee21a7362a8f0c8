// The calls of one rank, from NCCL's log under NCCL_DEBUG_SUBSYS=COLL.
#pragma once

#include <climits>
#include <collbench/detail/util/hash.hpp>
#include <collbench/detail/util/values.hpp>
#include <set>
#include <utility>

#include "report/logs/lines.hpp"
#include "workload/recording.hpp"

namespace collbench::detail {

/// Every rank logs every call, so it follows the first process that makes one, and that process's first GPU.
class nccl_log {
 public:
  void read(std::string_view line) {
    const std::size_t mark = line.find(" NCCL INFO ");
    if (mark == std::string_view::npos) return;
    // Processes that write to one file can end up in one line.
    const std::size_t next = line.find(" NCCL INFO ", mark + 1);
    const std::string_view before = line.substr(0, mark);
    const std::string_view message = line.substr(mark, next - mark);
    if (mentions(message, "opCount ") && mentions(message, "sendbuff")) {
      read_call(before, message);
    } else if (mentions(message, " - Init ") && mentions(message, " cudaDev ")) {
      gpu_of_[concat(process_in(before), " ", field(message, " comm "))] = field(message, " cudaDev ");
    }
    if (next != std::string_view::npos) read(line.substr(mark + 1));
  }

  [[nodiscard]] recording finish() && {
    for (communicator& each : communicators_) end_sends(each);
    const communicator& first = communicators_.empty() ? communicators_.emplace_back() : communicators_[0];
    std::vector<char> ours;
    ours.reserve(communicators_.size());
    for (const communicator& each : communicators_) {
      // Without the lines of INIT, another GPU's communicator shows only in making the very same calls.
      const auto is_twin = [&](const communicator& other) {
        return &other < &each && other.digest == each.digest;
      };
      const bool others =
          !each.gpu.empty() && !first.gpu.empty()
              ? each.gpu != first.gpu
              : devices_.size() > 1 && std::any_of(communicators_.begin(), communicators_.end(), is_twin);
      ours.push_back(others ? 0 : 1);
      if (!others && each.transfers != 0) found_.left_out[std::string(transfers_left_out)] += each.transfers;
    }
    std::size_t kept = 0;
    for (std::size_t i = 0; i < found_.calls.size(); ++i) {
      if (ours[made_on_[i]] != 0) found_.calls[kept++] = found_.calls[i];
    }
    found_.calls.resize(kept);
    return std::move(found_);
  }

 private:
  struct communicator {
    std::string gpu;
    std::uint64_t digest = 0;   ///< Of its calls.
    std::size_t transfers = 0;  ///< Sends and receives that are no part of an all-to-all.
    int sends = 0;              ///< Of one size, to the ranks from 0 in turn.
    std::size_t send_bytes = 0;
    std::size_t receives_due = 0;  ///< Of the all-to-alls so far.
    std::size_t receives = 0;
  };

  /// The word after `name`.
  static std::string_view field(std::string_view message, std::string_view name) {
    const std::size_t at = message.find(name);
    if (at == std::string_view::npos) throw usage_error(concat("NCCL's line has no '", trimmed(name), "'"));
    const std::string_view rest = message.substr(at + name.size());
    return rest.substr(0, rest.find_first_of(" ]\r\n"));
  }

  static std::size_t number(std::string_view message, std::string_view name, std::size_t least,
                            std::size_t most) {
    const std::string_view text = field(message, name);
    try {
      return parse_whole(text, least, most);
    } catch (const usage_error& e) {
      throw usage_error(concat(trimmed(name, " [="), ": ", e.what()));
    }
  }

  /// HOST:PID, from what ends in "HOST:PID:TID [DEV]". The program's own output may run into the host's name.
  std::string_view process_in(std::string_view before) {
    std::size_t device = before.rfind(" [");
    // Old versions of RCCL have a time in brackets after the device.
    if (device != std::string_view::npos && before.substr(0, device).ends_with(']'))
      device = before.substr(0, device).rfind(" [");
    const std::string_view thread = before.substr(0, device);
    const std::string_view process = thread.substr(0, thread.rfind(':'));
    const std::string_view host = process.substr(0, process.rfind(':'));
    const std::string_view word = process.substr(host.find_last_of(" \t:]") + 1);
    for (std::string_view rest = word; rest.size() > process.size() - host.size(); rest.remove_prefix(1)) {
      if (processes_.contains(rest)) return rest;
    }
    processes_.emplace(word);
    return word;
  }

  void read_call(std::string_view before, std::string_view message) {
    const std::string_view process = process_in(before);
    if (process_.empty() || process_.ends_with(process)) process_ = process;
    if (process != process_) return;
    add_once(devices_, std::string(before.substr(std::min(before.rfind(" ["), before.size()))).substr(0, 5));
    const std::string_view name = field(message, "INFO ");
    if (!name.ends_with(':'))
      throw usage_error("the line does not name its collective, which NCCL does from 2.3.7 on");
    // In the order of ncclDataType_t and ncclRedOp_t.
    using enum datatype;
    constexpr std::array types{i8, u8, i32, u32, i64, u64, f16, f32, f64, bf16, f8e4m3, f8e5m2};
    constexpr std::array ops{reduction::sum, reduction::prod, reduction::max, reduction::min, reduction::avg};
    const datatype type = types.at(number(message, " datatype ", 0, types.size() - 1));
    const std::size_t block = bytes_of(number(message, " count ", 0, largest_size), info(type).width);
    const std::size_t op = number(message, " op ", 0, INT_MAX);
    const std::size_t ranks = number(message, " [nranks=", 1, 1'000'000);
    field(message, "] stream ");
    const auto root = static_cast<int>(number(message, " root ", 0, ranks - 1));
    const std::size_t on = communicator_for(field(message, " comm "));
    recorded_call call{.collective = collective_called(name), .type = type, .ranks = static_cast<int>(ranks)};
    communicator& c = communicators_[on];
    c.digest = mix(mix_text(c.digest, name), block);
    if (call.collective.empty()) {
      if (!completes_all_to_all(c, name, block, root, call.ranks)) return;
      call.collective = "all_to_all";
    } else {
      end_sends(c);
      call.root = root;
    }
    const bool reduces = mentions(call.collective, "reduce");
    const bool has_blocks =
        call.collective != "all_reduce" && call.collective != "broadcast" && call.collective != "reduce";
    call.bytes = bytes_of(block, has_blocks ? ranks : 1);
    // An operator of the user's is a sum of products with a number.
    if (reduces) call.op = op < ops.size() ? ops.at(op) : reduction::sum;
    if (call.collective == "all_to_all") call.root = 0;
    call.in_place = overlap(field(message, "sendbuff "), field(message, "recvbuff "), call, block);
    found_.calls.push_back(call);
    made_on_.push_back(on);
  }

  std::string_view collective_called(std::string_view name) {
    const auto known = names_.find(name);
    return known != names_.end() ? known->second : names_.emplace(name, collective_in(name)).first->second;
  }

  std::size_t communicator_for(std::string_view address) {
    const auto known = gpu_of_.find(concat(process_, " ", address));
    const std::string gpu = known == gpu_of_.end() ? "" : known->second;
    const auto [entry, added] = numbers_.try_emplace(concat(address, " ", gpu), communicators_.size());
    if (added) communicators_.push_back({gpu});
    return entry->second;
  }

  /// Without ncclAlltoAll, an all-to-all is a send of one size to each rank in turn, and as many receives.
  static bool completes_all_to_all(communicator& c, std::string_view name, std::size_t bytes, int peer,
                                   int ranks) {
    if (name != "Send:") {
      ++c.receives;
      return false;
    }
    if (peer != c.sends || (c.sends != 0 && bytes != c.send_bytes))
      c.transfers += static_cast<std::size_t>(std::exchange(c.sends, 0));
    if (peer != c.sends) {
      ++c.transfers;
      return false;
    }
    c.send_bytes = bytes;
    if (++c.sends != ranks) return false;
    c.receives_due += static_cast<std::size_t>(std::exchange(c.sends, 0));
    return true;
  }

  static void end_sends(communicator& c) {
    c.transfers += static_cast<std::size_t>(std::exchange(c.sends, 0)) + c.receives -
                   std::min(c.receives, c.receives_due);
    c.receives = c.receives_due = 0;
  }

  /// In place, the smaller buffer lies in the larger.
  static bool overlap(std::string_view send, std::string_view receive, const recorded_call& call,
                      std::size_t block) {
    const auto address = [](std::string_view text) {
      std::uint64_t value = 0;
      if (text.starts_with("0x")) std::from_chars(text.data() + 2, text.data() + text.size(), value, 16);
      return value;
    };
    const std::uint64_t in = address(send);
    const std::uint64_t out = address(receive);
    if (in == 0 || out == 0 || call.collective == "all_to_all") return false;
    return mentions(call.collective, "scatter") ? out - in <= call.bytes - block
                                                : in - out <= call.bytes - block;
  }

  recording found_;
  std::vector<std::size_t> made_on_;  ///< By call: its communicator.
  std::set<std::string, std::less<>> processes_;
  std::string process_;               ///< The one that it follows.
  std::vector<std::string> devices_;  ///< That were current when it made calls.
  std::vector<communicator> communicators_;
  std::map<std::string, std::size_t> numbers_;
  std::map<std::string, std::string> gpu_of_;  ///< By process and communicator.
  std::map<std::string, std::string_view, std::less<>> names_;
};

}  // namespace collbench::detail
