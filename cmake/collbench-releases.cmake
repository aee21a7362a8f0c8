# The release of each library that is built where none is installed.
collbench_release(benchmark benchmark-1.9.5.tar.gz https://github.com/google/benchmark/archive/refs/tags/v1.9.5.tar.gz
                  9631341c82bac4a288bef951f8b26b41f69021794184ece969f8473977eaa340)
collbench_release(fmt fmt-12.1.0.tar.gz https://github.com/fmtlib/fmt/archive/refs/tags/12.1.0.tar.gz
                  ea7de4299689e12b6dddd392f9896f08fb0777ac7168897a244a6d6085043fea)
collbench_release(hwloc hwloc-2.12.0.tar.bz2 https://download.open-mpi.org/release/hwloc/v2.12/hwloc-2.12.0.tar.bz2
                  06a0a2bdc0a5714e839164683846a0e936a896213758e9d37e49e232b89c58d4)
collbench_release(nlohmann_json json-3.11.3.tar.gz https://github.com/nlohmann/json/archive/refs/tags/v3.11.3.tar.gz
                  0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)
collbench_release(pugixml pugixml-1.15.tar.gz https://github.com/zeux/pugixml/archive/refs/tags/v1.15.tar.gz
                  b39647064d9e28297a34278bfb897092bf33b7c487906ddfc094c9e8868bddcb)
collbench_release(tomlplusplus tomlplusplus-3.4.0.tar.gz
                  https://github.com/marzer/tomlplusplus/archive/refs/tags/v3.4.0.tar.gz
                  8517f65938a4faae9ccf8ebb36631a38c1cadfb5efa85d9a72e15b9e97d25155)
