// libuv has no hooks, and is linked into most Nodes, so its calls of libc are redirected in the
// global offset table.
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine.h"

typedef struct {
  uintptr_t inside;
  const char *name;
  void (*replacement)();
  unsigned slots;
} redirection;

typedef struct {
  uintptr_t base, sealed, sealed_end;
  uintptr_t tags[DT_NUM];
} object;

static uintptr_t page_of(uintptr_t address) {
  return address - address % (uintptr_t)getpagesize();
}

// glibc relocates these entries in place, and musl does not.
static const void *address_of(const object *o, int tag) {
  return (const void *)(o->tags[tag] < o->base ? o->base + o->tags[tag] : o->tags[tag]);
}

static bool read_object(const struct dl_phdr_info *info, uintptr_t inside, object *o) {
  const Elf64_Dyn *dynamic = nullptr;
  bool is_it = false;
  *o = (object){.base = info->dlpi_addr};
  for (const Elf64_Phdr *h = info->dlpi_phdr; h < info->dlpi_phdr + info->dlpi_phnum; h++) {
    uintptr_t start = o->base + h->p_vaddr;
    if (h->p_type == PT_LOAD) is_it |= inside - start < h->p_memsz;
    if (h->p_type == PT_DYNAMIC) dynamic = (const Elf64_Dyn *)start;
    if (h->p_type != PT_GNU_RELRO) continue;
    o->sealed = start;
    o->sealed_end = page_of(start + h->p_memsz);
  }
  if (!is_it || dynamic == nullptr) return false;
  for (; dynamic->d_tag != DT_NULL; dynamic++)
    if (dynamic->d_tag < DT_NUM) o->tags[dynamic->d_tag] = dynamic->d_un.d_ptr;
  return true;
}

static bool write_slot(const object *o, uintptr_t slot, void (*replacement)()) {
  void *page = (void *)page_of(slot);
  bool is_sealed = slot >= o->sealed && slot < o->sealed_end;
  if (is_sealed && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) return false;
  __atomic_store_n((uintptr_t *)slot, (uintptr_t)replacement, __ATOMIC_RELEASE);
  if (is_sealed) mprotect(page, 1, PROT_READ);
  return true;
}

static void redirect_in(const object *o, int list_tag, int size_tag, redirection *r) {
  const Elf64_Rela *list = address_of(o, list_tag);
  const Elf64_Sym *symbols = address_of(o, DT_SYMTAB);
  const char *names = address_of(o, DT_STRTAB);
  for (size_t i = 0; i < o->tags[size_tag] / sizeof *list; i++) {
    const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(list[i].r_info)];
    if (symbol != symbols && symbol->st_shndx == SHN_UNDEF &&
        strcmp(names + symbol->st_name, r->name) == 0)
      r->slots += write_slot(o, o->base + list[i].r_offset, r->replacement);
  }
}

static int visit(struct dl_phdr_info *info, size_t, void *data) {
  redirection *r = data;
  object o;
  if (!read_object(info, r->inside, &o)) return 0;
  redirect_in(&o, DT_JMPREL, DT_PLTRELSZ, r);
  // A build without a procedure linkage table has its slots among the other relocations.
  if (r->slots == 0) redirect_in(&o, DT_RELA, DT_RELASZ, r);
  return 1;
}

bool lt_redirect_import(const void *inside, const char *name, void (*replacement)()) {
  redirection r = {(uintptr_t)inside, name, replacement, 0};
  dl_iterate_phdr(visit, &r);
  return r.slots > 0;
}
