{
  "target_defaults": {
    # Where a Node that shares its libuv, like conda's or Homebrew's, has uv.h.
    "include_dirs": ["<(node_root_dir)/include"],
    "defines": ["NAPI_VERSION=8", "_GNU_SOURCE"],
    "cflags": ["-std=c23", "-O2", "-Wall", "-Wextra", "-Wshadow", "-fvisibility=hidden", "-flto"],
    # Node keeps pointers into both binaries, so they must stay loaded after a worker that used them ends.
    "ldflags": ["-flto=auto", "-Wl,-z,nodelete"],
    "xcode_settings": {
      "GCC_C_LANGUAGE_STANDARD": "c23",
      "GCC_SYMBOLS_PRIVATE_EXTERN": "YES",
    },
  },
  "targets": [
    {
      "target_name": "looptrace",
      "sources": ["<!@(ls addon/*.c addon/*/*.c)"],
      "sources/": [["exclude", "^addon/schedule/"]],
    },
  ],
  "conditions": [
    [
      "OS == 'linux' and (target_arch == 'x64' or target_arch == 'arm64')",
      {
        "targets": [
          {
            "target_name": "schedule",
            # node-gyp-build takes any .node file for the addon.
            "target_conditions": [["1 == 1", {"product_extension": "so"}]],
            "sources": ["<!@(ls addon/schedule/*.c)", "addon/runtime/v8_abi.c"],
            "libraries": ["-lm"],
          },
        ],
      },
    ],
  ],
}
