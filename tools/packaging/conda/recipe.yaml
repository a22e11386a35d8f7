# The packages kernkeep-runtime and kernkeep for conda-forge. To build them from this checkout:
#
#   rattler-build build --recipe tools/packaging/conda --channel conda-forge --output-dir build/conda
#
# A feedstock replaces `path` with the URL and SHA-256 of a release, and has its own variants.
context:
  version: 0.3.0

recipe:
  name: kernkeep
  version: ${{ version }}

source:
  path: ../../..

build:
  number: 0
  skip: not linux

outputs:
  - package:
      name: kernkeep-runtime
    build:
      script:
        - >-
          $PYTHON -m pip install --verbose --no-deps --no-build-isolation tools/packaging/kernkeep-runtime
          -Ccmake.define.KERNKEEP_PYTHON_COPY_LIBRARIES=OFF
          -Ccmake.define.CMAKE_CXX_STANDARD_LIBRARIES=-liconv
    requirements:
      build:
        - ${{ compiler('c') }}
        - ${{ compiler('cxx') }}
        - ${{ stdlib('c') }}
        - cmake
        - make
      host:
        - python
        - pip
        - scikit-build-core >=1.0
        - nanobind >=2.12,<4 # conda-forge is behind PyPI here.
        - numpy >=2
        - cli11
        - fmt
        - libcurl
        - libiconv # Other packages bring its header, which hides that of glibc.
        - libsodium
        - nlohmann_json
        - tbb-devel
        - tomlplusplus
        - xxhash
        - zstd
      run:
        - python
        - numpy >=1.24
      run_constraints:
        - kernkeep ==${{ version }}
    tests:
      - python:
          imports: [kernkeep]
      - script:
          - kernkeep --version
    about:
      summary: A shared cache for JITs and compilers, and fast reductions from precompiled kernels

  - package:
      name: kernkeep
    build:
      script:
        - >-
          $PYTHON -m pip install --verbose --no-deps --no-build-isolation tools/packaging/kernkeep
          -Ccmake.define.KERNKEEP_LLVM_CONFIG=$PREFIX/bin/llvm-config -Ccmake.define.KERNKEEP_HAS_STATIC_SYSTEM=OFF
        # Kernels share the environment's OpenMP library, since a second one would abort the process.
        - ln -sfr $PREFIX/lib/libomp.so $SP_DIR/kernkeep/libomp.so.5
    requirements:
      build:
        - ${{ compiler('c') }}
        - ${{ compiler('cxx') }}
        - ${{ stdlib('c') }}
        - cmake
        - make
      host:
        - python
        - pip
        - scikit-build-core >=1.0
        - clangdev 19.*
        - lld 19.*
        - llvm-openmp
        - llvmdev 19.*
        - zlib
        - zstd
        - cli11
        - fmt
        - nlohmann_json
        - tbb-devel
        - tomlplusplus
        - xxhash
      run:
        - python
        - llvm-openmp
        - ${{ pin_subpackage('kernkeep-runtime', exact=True) }}
      # The compiler has LLVM linked in, and only CMake looks for the others.
      ignore_run_exports:
        from_package: [clangdev, llvmdev, fmt, tbb-devel, xxhash]
    tests:
      - script:
          - KERNKEEP_CACHE_DIR=off python -c "import kernkeep as kk; assert kk.sum([1.0, 2.0]) == 3"
          - kernkeep-c++ --version
    about:
      summary: A shared cache for JITs and compilers, with a built-in compiler and fast reductions
