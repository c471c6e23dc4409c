# Dredge's own programs. Their sources are found by folder, as in the CMake build; after adding a
# file, run `meson setup --reconfigure`.
filesystem = import('fs')
root = meson.project_source_root()
list_sources = ['sh', '-c', 'for folder; do ls "$folder"/*.cpp 2>/dev/null; done; true', 'sh']

warnings = ['-Wshadow', '-Wconversion', '-Wno-sign-conversion', '-Wno-missing-field-initializers']
one_unit = ['unity=on', 'unity_size=100']
test_headers = include_directories('../tests')

# What a component's programs link: itself, and its part of tools/runtime with those below it.
links = {}
separate = declare_dependency(compile_args: '-DDREDGE_SEPARATE_COMPILATION')
foreach name, component : components
  below = [component, separate]
  foreach need : needs_of[name]
    below += links.get(need, [])
  endforeach
  source = root / 'tools/runtime' / name + '.cpp'
  runtime = filesystem.exists(source) ? static_library('runtime_' + name, source, dependencies: below, cpp_args: warnings) : []
  links += {name: declare_dependency(link_with: runtime, dependencies: below)}
endforeach
s3 = links.get('s3', [])
stores = [s3, links.get('azure', []), links.get('gcs', [])]

doctest = dependency('doctest', include_type: 'system')
doctest_flags = ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS', '-DDOCTEST_CONFIG_USE_STD_HEADERS']
test_main = static_library('test_main', root / 'tests/support/main.cpp', dependencies: [doctest, available['core']],
                           include_directories: test_headers, cpp_args: doctest_flags)

# Each suite's component, and then its folders.
foreach name, parts : {
  'core': ['core', ['core', 'fs', 'table', 'testing', 'delta/core']],
  's3': ['s3', ['fs/s3']],
  'azure': ['azure', ['fs/azure']],
  'gcs': ['gcs', ['fs/gcs']],
  'merge': ['merge', ['merge']],
  'columnar': ['columnar', ['merge/columnar', 'codec/parquet']],
  'delta': ['delta', ['delta']],
  'rewrite': ['delta_rewrite', ['rewrite']],
  'iceberg_rewrite': ['lake_rewrite', ['rewrite/iceberg']],
  'iceberg': ['iceberg', ['iceberg', 'codec']],
  'iceberg_rest': ['iceberg_rest', ['iceberg/rest']],
  'iceberg_sqlite': ['iceberg_sqlite', ['iceberg/sqlite']],
  'iceberg_hive': ['iceberg_hive', ['iceberg/hive']],
  'hudi': ['hudi', ['hudi']],
  'hudi_rewrite': ['lake_rewrite', ['hudi/services']],
  'tier': ['tier', ['tier']],
  'properties': ['properties_server', ['properties']],
  'lake': ['lake', ['lake']],
  'nightly': ['lake_rewrite', ['nightly']],
  'threads': ['lake', ['threads']],
}
  sources = []
  foreach folder : parts[1]
    sources += run_command(list_sources, root / 'tests' / folder, check: true).stdout().strip().split('\n')
  endforeach
  if parts[0] in links and sources[0] != '' and (name != 'nightly' or 'lake_policy' in links)
    found = []
    foreach source : sources
      found += source == '' ? [] : source
    endforeach
    suite = executable('test_' + name, found, link_whole: test_main, dependencies: [doctest, links[parts[0]], name == 'tier' ? s3 : [],
                                      name == 'nightly' ? links['lake_policy'] : []],
                       include_directories: test_headers, cpp_args: warnings + doctest_flags,
                       override_options: one_unit + ['optimization=g'])
    test(name, suite, workdir: root, timeout: 900, env: {'AWS_EC2_METADATA_DISABLED': 'true'})
  endif
endforeach

if 'lake_rewrite' in links and 'tier' in links and 'properties' in links
  simulation = executable('simulation', root / 'tests/simulation/main.cpp', include_directories: test_headers,
                          dependencies: [links['lake_rewrite'], links['tier'], links['properties']], cpp_args: warnings,
                          override_options: ['optimization=g'])
  test('simulation', simulation, args: '500', timeout: 900)
endif

# Each release's interface must still compile. Nothing in these units is linked or run.
every_component = []
foreach name, component : components
  every_component += component
endforeach
if every_component.length() == needs_of.keys().length()
  listing = run_command('sh', '-c', 'ls "$0"/tests/release/*/api.cpp', root, check: true).stdout().strip()
  static_library('release_api', listing.split('\n'), include_directories: test_headers,
                 dependencies: every_component,
                 cpp_args: warnings + ['-Wno-invalid-offsetof'], override_options: ['optimization=0'])
endif

google_benchmark = dependency('benchmark', required: false, include_type: 'system')
benchmark_main = cpp.find_library('benchmark_main', required: false)
fmt = dependency('fmt', required: false, include_type: 'system')
has_command = (fmt.found() and 'json' in links and cpp.has_header('CLI/CLI.hpp')
               and cpp.has_header('indicators/progress_bar.hpp'))

foreach name, dependencies : links
  sources = {}
  foreach folder : ['examples', 'benchmarks']
    listing = run_command(list_sources, root / folder / name, check: true).stdout().strip()
    sources += {folder: listing == '' ? [] : listing.split('\n')}
  endforeach

  foreach source : sources['examples']
    example = executable('example_' + filesystem.stem(source), source, dependencies: dependencies,
                         include_directories: test_headers, cpp_args: warnings, override_options: ['optimization=0'])
    test('example_' + filesystem.stem(source), example, timeout: 120)
  endforeach

  if sources['benchmarks'].length() != 0 and google_benchmark.found() and benchmark_main.found()
    executable('bench_' + name, sources['benchmarks'], dependencies: [dependencies, benchmark_main, google_benchmark, name == 'tier' ? s3 : []],
               include_directories: test_headers, cpp_args: warnings, override_options: one_unit)
  endif
endforeach

if has_command
  # Each part's folder and component. One that is missing has a stand-in in absent/.
  folders = [root / 'tools/dredge']
  stand_ins = []
  command_links = [links['json'], stores, fmt]
  foreach folder, name : {'lake': 'lake', 'lake_rewrite': 'lake_rewrite', 'lake_policy': 'lake_policy',
                          'tier': 'tier_json', 'properties_server': 'properties_server'}
    if folder.startswith('lake_') and 'lake' not in links
      continue
    elif name in links
      folders += root / 'tools/dredge' / folder
      command_links += links[name]
    else
      stand_ins += root / 'tools/dredge/absent' / folder + '.cpp'
    endif
  endforeach
  if 'lake' in links
    folders += root / 'tools/dredge/catalogs'
    foreach name : catalogs
      command_links += links.get(name, [])
    endforeach
  endif
  listing = run_command(list_sources, folders, check: true).stdout().strip()
  executable('dredge', listing.split('\n'), stand_ins, cpp_args: warnings, override_options: one_unit,
             include_directories: include_directories('../tools/dredge'), dependencies: command_links, install: true)
endif
