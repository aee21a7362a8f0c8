# All that collbench needs to be built, for conda, mamba or micromamba. See docs/building.md.
name: collbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=12  # CUDA 12.0 takes no later one.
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
