# SPDX-License-Identifier: GPL-2.0
"""What gdb needs to name the frames of a scripts/vm guest."""
import pathlib
import re
import struct

import gdb
import gdb.unwinder

SHF_ALLOC = 2


def read(address, length):
    return bytes(gdb.selected_inferior().read_memory(address, length))


def arguments():
    frame = gdb.newest_frame()
    names = ("x0", "x1") if "aarch64" in frame.architecture().name() else ("rdi", "rsi")
    return [int(frame.read_register(name)) % 2**64 for name in names]


def module_name(modinfo):
    return re.search(rb"\0name=(\w+)\0", b"\0" + modinfo)[1].decode()


class ModuleLoad(gdb.Breakpoint):
    """Reads each module's symbols as it loads, from the .ko files under a directory.

    module_finalize() gets the module's ELF header and section table, with the final
    addresses filled in. Reading those takes no knowledge of the kernel's types.
    """

    def __init__(self, directory):
        super().__init__("*module_finalize", internal=True)
        self.files = sorted(pathlib.Path(directory).rglob("*.ko"), key=lambda f: len(f.parts))
        self.loaded = set()

    def stop(self):
        header, table = arguments()
        count, names_index = struct.unpack("<HH", read(header + 60, 4))
        sections = list(struct.iter_unpack("<I4xQQQQ24x", read(table, 64 * count)))
        contents = lambda section: read(header + section[3], section[4])
        names = contents(sections[names_index])
        named = {names[s[0]:].split(b"\0")[0].decode(): s for s in sections}
        module = module_name(contents(named[".modinfo"]))
        places = " ".join(f"-s {name} {s[2]:#x}" for name, s in named.items()
                          if s[1] & SHF_ALLOC and s[4])

        for file in self.files:
            if file.stem.replace("-", "_") == module:
                if file in self.loaded:
                    gdb.execute(f'remove-symbol-file "{file}"')
                gdb.execute(f'add-symbol-file "{file}" {places}', to_string=True)
                self.loaded.add(file)
                break
        return False


class FramePointers(gdb.unwinder.Unwinder):
    """Follows x86-64 frame pointers through code that has no debugging information."""

    class Identity:
        def __init__(self, sp, pc):
            self.sp, self.pc = sp, pc

    def __init__(self):
        super().__init__("frame pointers")
        gdb.unwinder.register_unwinder(None, self)

    def __call__(self, frame):
        # The innermost function may not have made its frame yet.
        if frame.level() == 0:
            return None
        pc, base = frame.read_register("rip"), frame.read_register("rbp")
        # An odd pointer marks an interrupt's entry, where the chain ends.
        if gdb.find_pc_line(int(pc)).symtab or not int(base) or int(base) & 1:
            return None
        saved = read(int(base) % 2**64, 16)
        caller = frame.create_unwind_info(self.Identity(base + 16, pc))
        caller.add_saved_register("rbp", gdb.Value(saved[:8], base.type))
        caller.add_saved_register("rip", gdb.Value(saved[8:], pc.type))
        caller.add_saved_register("rsp", base + 16)
        return caller
