# All that collbench needs to be built, for conda, mamba or micromamba. See docs/building.md.
name: collbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  # GCC 12, the last that CUDA 12.0 takes. Unlike gxx, this package has CMake look in the environment first.
  - cxx-compiler=1.7
  - cmake>=3.22
  - make
  - pkg-config
  - openmpi>=5
  - benchmark>=1.7
  - fmt
  - libhwloc
  - nlohmann_json
  - pugixml
  - tomlplusplus
