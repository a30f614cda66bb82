{
  "targets": [
    {
      "target_name": "looptrace",
      "sources": ["<!@(ls addon/*.c addon/*/*.c)"],
      # Where a Node that shares its libuv, like conda's or Homebrew's, has uv.h.
      "include_dirs": ["<(node_root_dir)/include"],
      "defines": ["NAPI_VERSION=8", "_GNU_SOURCE"],
      "cflags": ["-std=c11", "-O2", "-Wall", "-Wextra", "-Wshadow", "-fvisibility=hidden", "-flto"],
      # V8 keeps pointers into the addon, so it must stay loaded after a worker that used it ends.
      "ldflags": ["-flto=auto", "-Wl,-z,nodelete"],
      "xcode_settings": {
        "GCC_C_LANGUAGE_STANDARD": "c11",
        "GCC_SYMBOLS_PRIVATE_EXTERN": "YES",
      },
    },
  ],
}
