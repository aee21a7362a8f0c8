// Keeps the schedules that the command line names, and makes their contenders for the runner.
#pragma once

#include <collbench/detail/registry/schedule_source.hpp>
#include <collbench/detail/schedule/check.hpp>
#include <collbench/detail/schedule/offer.hpp>
#include <collbench/detail/util/hash.hpp>

namespace collbench::detail::schedule {

class loader final : public registry::schedule_source {
 public:
  static void install() {
    static loader only;
    installed = &only;
  }

  void load(const std::string& path, const std::string& text) override {
    files_[path] = {std::make_shared<const checked_schedule>(check_schedule(path, text)), mix_text(0, text)};
  }

  [[nodiscard]] std::uint64_t digest(const std::string& path) const override {
    return files_.at(path).digest;
  }

  [[nodiscard]] std::string_view collective(const std::string& path) const override {
    return files_.at(path).checked->collective->name;
  }

  [[nodiscard]] registry::contender_ptr contender(const std::string& path,
                                                  const registry::registration& entry) const override {
    if (!entry.collective.built_in || entry.collective.name != collective(path)) return nullptr;
    for (const offer& each : offers()) {
      if (each.transport != entry.transport || each.collective != entry.collective.name) continue;
      const std::shared_ptr<registry::contender> made = each.make({path, files_.at(path).checked});
      // Its folder says nothing of the case, and may name the user.
      made->label = split(path, '/').back();
      return made;
    }
    return nullptr;
  }

 private:
  struct file {
    std::shared_ptr<const checked_schedule> checked;
    std::uint64_t digest = 0;
  };

  std::map<std::string, file> files_;
};

}  // namespace collbench::detail::schedule
