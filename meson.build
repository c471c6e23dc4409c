project('dredge', 'cpp',
  version: run_command('sed', '-n', 's/.*library_version = "\\(.*\\)";/\\1/p',
                       files('include/dredge/core/version.hpp'), check: true).stdout().strip(),
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=3'])

cpp = meson.get_compiler('cpp')

# Libraries, as in cmake/DredgeComponents.cmake. First those that pkg-config knows, by oldest version.
available = {'threads': dependency('threads')}
foreach name, version : {
  'arrow': '23', 'arrow-compute': '23', 'parquet': '23', 'simdjson': '3.10', 'nlohmann_json': '3.11',
  'libdeflate': '1', 'zlib': '1', 'libzstd': '1', 'sqlite3': '3.37', 'libisal': '2', 'libxxhash': '0.8',
  'rocksdb': '9', 'libutf8proc': '2',
}
  library = dependency(name, version: '>= ' + version, required: false, include_type: 'system', method: 'pkg-config')
  if library.found()
    available += {name: library}
  endif
endforeach

# Then a header, the libraries to link and the flags. The AWS SDK's own flags would turn exceptions off.
foreach name, parts : {
  'hana': ['boost/hana.hpp', [], []],
  'boost-unordered': ['boost/unordered/unordered_flat_map.hpp', [], []],
  'snappy': ['snappy.h', ['snappy'], []],
  'httplib': ['httplib.h', ['ssl', 'crypto'], ['-DCPPHTTPLIB_OPENSSL_SUPPORT']],
  'aws-sdk': ['aws/s3/S3Client.h', ['aws-cpp-sdk-s3', 'aws-cpp-sdk-core', 'aws-crt-cpp'], ['-DDREDGE_WITH_S3']],
}
  found = cpp.has_header(parts[0])
  libraries = []
  foreach library_name : parts[1]
    libraries += cpp.find_library(library_name, required: false)
    found = found and libraries[-1].found()
  endforeach
  if found
    available += {name: declare_dependency(dependencies: libraries, compile_args: parts[2])}
  endif
endforeach

# Each component that has all it needs becomes dredge_<name>_dep, and dependency('dredge-<name>').
avro_needs = [ 'nlohmann_json', 'libdeflate', 'libzstd', 'snappy']
components = {}
foreach name, needs : {
  'core': ['threads'],
  's3': ['core', 'aws-sdk'],
  'merge': ['core', 'hana'],
  'columnar': ['merge', 'arrow', 'arrow-compute', 'parquet'],
  'delta': ['core', 'arrow', 'parquet', 'simdjson', 'nlohmann_json', 'boost-unordered'],
  'iceberg': ['core'] + avro_needs,
  'iceberg_rest': ['iceberg', 'httplib'],
  'hudi': ['columnar'] + avro_needs,
  'tier': ['core', 'sqlite3', 'libisal', 'libxxhash'],
  'properties': ['core', 'rocksdb', 'libutf8proc'],
  'properties_server': ['properties', 'httplib', 'zlib', 'nlohmann_json'],
  'lake': ['delta', 'iceberg', 'hudi'],
}
  links = []
  missing = []
  foreach need : needs
    if need in available
      links += available[need]
    else
      missing += need
    endif
  endforeach
  if missing.length() != 0
    summary(name, 'left out: needs ' + ', '.join(missing), section: 'Components')
    continue
  endif
  component = declare_dependency(include_directories: 'include', dependencies: links)
  available += {name: component}
  set_variable('dredge_' + name + '_dep', component)
  meson.override_dependency('dredge-' + name, component)
  summary(name, 'found', section: 'Components')
  if get_option('components').length() == 0 or name in get_option('components')
    components += {name: component}
  endif
endforeach

if not meson.is_subproject()
  install_subdir('include/dredge', install_dir: get_option('includedir'))
  import('pkgconfig').generate(name: 'dredge', description: 'Reclaims space in data lakes without losing anything still wanted',
                               libraries: '-pthread', extra_cflags: '-pthread',
                               install_dir: get_option('datadir') / 'pkgconfig')
  subdir('meson')
endif
