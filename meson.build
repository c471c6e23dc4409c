project('dredge', 'cpp',
  version: run_command('sed', '-n', 's/.*library_version = "\\(.*\\)";/\\1/p',
                       files('include/dredge/core/version.hpp'), check: true).stdout().strip(),
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=3'])

cpp = meson.get_compiler('cpp')

# Libraries, as in cmake/components. First those that pkg-config knows, by oldest version.
packaged = {
  'arrow': '23', 'arrow-compute': '23', 'parquet': '23', 'simdjson': '3.10', 'nlohmann_json': '3.11',
  'libdeflate': '1', 'zlib': '1', 'libzstd': '1', 'sqlite3': '3.37', 'libisal': '2', 'libxxhash': '0.8',
  'rocksdb': '9', 'libutf8proc': '2',
}

# Then a header, the libraries to link and the flags. The AWS SDK's own flags would turn exceptions off.
unpackaged = {
  'hana': ['boost/hana.hpp', [], []],
  'boost-unordered': ['boost/unordered/unordered_flat_map.hpp', [], []],
  'roaring': ['roaring/roaring64.h', ['roaring'], []],
  'parquet-24': ['parquet/index_location.h', [], []],
  'tomlplusplus': ['toml++/toml.h', [], []],
  'snappy': ['snappy.h', ['snappy'], []],
  'httplib': ['httplib.h', ['ssl', 'crypto'], ['-DCPPHTTPLIB_OPENSSL_SUPPORT']],
  'aws-sdk': ['aws/s3/S3Client.h', ['aws-cpp-sdk-s3', 'aws-cpp-sdk-core', 'aws-crt-cpp'], []],
  'libpq': ['libpq-fe.h', ['pq'], []],
  'thrift': ['thrift/protocol/TBinaryProtocol.h', ['thrift'], []],
  'azure-sdk': ['azure/storage/files/datalake.hpp',
                ['azure-storage-files-datalake', 'azure-storage-blobs', 'azure-storage-common', 'azure-identity', 'azure-core'],
                []],
}

# Each component comes after those that it needs.
avro_needs = ['json', 'libdeflate', 'libzstd', 'snappy']
needs_of = {
  'core': ['threads'],
  'json': ['core', 'nlohmann_json'],
  's3': ['core', 'aws-sdk'],
  'azure': ['core', 'azure-sdk'],
  'gcs': ['json', 'httplib'],
  'merge': ['core', 'hana'],
  'columnar': ['merge', 'arrow', 'arrow-compute', 'parquet'],
  'delta': ['json', 'arrow', 'parquet', 'simdjson', 'boost-unordered'],
  'rewrite': ['json', 'arrow', 'parquet', 'parquet-24', 'libdeflate', 'libzstd', 'snappy', 'roaring'],
  'delta_rewrite': ['delta', 'rewrite'],
  'iceberg': avro_needs + ['boost-unordered'],
  'iceberg_rewrite': ['iceberg', 'rewrite'],
  'iceberg_rest': ['iceberg', 'httplib'],
  'iceberg_sqlite': ['iceberg', 'sqlite3'],
  'iceberg_postgres': ['iceberg', 'libpq'],
  'iceberg_aws': ['iceberg', 'aws-sdk'],
  'iceberg_hive': ['iceberg', 'thrift'],
  'hudi': ['columnar'] + avro_needs,
  'hudi_rewrite': ['hudi', 'rewrite'],
  'tier': ['core', 'sqlite3', 'libisal', 'libxxhash'],
  'tier_json': ['tier', 'json'],
  'properties': ['core', 'rocksdb', 'libutf8proc'],
  'properties_server': ['properties', 'json', 'httplib', 'zlib'],
  'lake': ['delta', 'iceberg', 'hudi'],
  'lake_rewrite': ['lake', 'delta_rewrite', 'iceberg_rewrite', 'hudi_rewrite'],
  'lake_policy': ['lake', 'tomlplusplus'],
}

# Each of these, and of the stores, tells the headers that it is there.
catalogs = ['iceberg_rest', 'iceberg_sqlite', 'iceberg_postgres', 'iceberg_aws', 'iceberg_hive']

# With components named, only they and what they need are looked for, and a missing one is an error.
named = get_option('components')
wanted = named.length() == 0 ? needs_of.keys() : named
foreach name : named
  if name not in needs_of
    error('There is no component ' + name)
  endif
endforeach
foreach level : range(needs_of.keys().length())
  foreach name, needs : needs_of
    foreach need : name in wanted ? needs : []
      wanted += need in wanted ? [] : [need]
    endforeach
  endforeach
endforeach

available = {'threads': dependency('threads')}
foreach name : wanted
  if name in packaged
    library = dependency(name, version: '>= ' + packaged[name], required: false, include_type: 'system',
                         method: 'pkg-config')
    available += library.found() ? {name: library} : {}
  elif name in unpackaged
    parts = unpackaged[name]
    found = cpp.has_header(parts[0])
    libraries = []
    foreach library_name : parts[1]
      libraries += cpp.find_library(library_name, required: false)
      found = found and libraries[-1].found()
    endforeach
    available += found ? {name: declare_dependency(dependencies: libraries, compile_args: parts[2])} : {}
  endif
endforeach

# Each component that has all it needs becomes dredge_<name>_dep, and dependency('dredge-<name>').
components = {}
foreach name, needs : needs_of
  links = []
  missing = []
  foreach need : needs
    if need in available
      links += available[need]
    else
      missing += need
    endif
  endforeach
  if name not in wanted
    continue
  elif missing.length() != 0 and named.length() != 0
    error('The component ' + name + ' needs ' + ', '.join(missing))
  elif missing.length() != 0
    summary(name, 'left out: needs ' + ', '.join(missing), section: 'Components')
    continue
  endif
  flags = name in ['s3', 'azure', 'gcs'] + catalogs ? ['-DDREDGE_WITH_' + name.split('_')[-1].to_upper()] : []
  component = declare_dependency(include_directories: 'include', dependencies: links, compile_args: flags)
  available += {name: component}
  components += {name: component}
  set_variable('dredge_' + name + '_dep', component)
  meson.override_dependency('dredge-' + name, component)
  summary(name, 'found', section: 'Components')
endforeach

if not meson.is_subproject()
  install_subdir('include/dredge', install_dir: get_option('includedir'))
  import('pkgconfig').generate(name: 'dredge', description: 'Reclaims space in data lakes without losing anything still wanted',
                               libraries: '-pthread', extra_cflags: '-pthread',
                               install_dir: get_option('datadir') / 'pkgconfig')
  subdir('meson')
endif
