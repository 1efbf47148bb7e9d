"""The cache on disk, which several processes may share. Nothing in it is trusted to be whole.

entries/KEY    a build or a filter, behind its checksum. No cell can see these
assets/KEY/    a toolchain's asset, which every cell can read
demand/KEY     one byte for each time that an asset was wished for
"""

import fcntl
import os
import time
import zlib
from collections.abc import Mapping

import msgspec

from halubox.jail.locations import cache_folder
from halubox.model.errors import InputError, SandboxError
from halubox.model.limits import MIB

try:  # hashlib itself would load OpenSSL, which slows every start
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b

DEFAULT_MIB = 2048
MANIFEST = ".manifest"
ABANDONED_SECONDS = 3600


def key_of(*parts: object) -> str:
    return blake2b(msgspec.msgpack.encode(parts), digest_size=20).hexdigest()


def _size_cap() -> int:
    text = os.environ.get("HALUBOX_CACHE_SIZE") or str(DEFAULT_MIB)
    if not (text.isascii() and text.isdigit()):
        raise InputError(f"HALUBOX_CACHE_SIZE is {text!r}: give a whole number of MiB")
    return int(text) * MIB


def _remove(path: str) -> None:
    import shutil

    if os.path.isdir(path):
        shutil.rmtree(path, ignore_errors=True)
    else:
        try:
            os.unlink(path)
        except OSError:
            pass


def _stamp(path: str) -> tuple[int, int]:
    facts = os.stat(path)
    return facts.st_size, facts.st_mtime_ns


class Cache:
    def __init__(self) -> None:
        self._root = cache_folder()
        self._cap = _size_cap()
        self._until_trim = 0
        self._held: dict[str, int] = {}
        self.is_temporary = False
        self.losses = 0
        """Rises when an asset that was in use is found to be gone."""
        try:
            self._lay_out()
        except OSError:
            self._fall_back()
        self.assets = f"{self._root}/assets"
        # Held open, so that a new folder cannot be given the same inode number.
        self._assets_handle = os.open(self.assets, os.O_PATH)
        self.generation = 0
        """Rises when the assets folder has been replaced, which cells made earlier cannot see."""

    def _lay_out(self) -> None:
        os.makedirs(self._root, 0o700, exist_ok=True)
        if os.stat(self._root).st_uid != os.geteuid():
            raise PermissionError("another user could plant builds here")
        for name in ("entries", "assets", "demand"):
            os.makedirs(f"{self._root}/{name}", exist_ok=True)
            if not os.access(f"{self._root}/{name}", os.W_OK):
                raise PermissionError("read-only")
        os.chmod(f"{self._root}/assets", 0o755)

    def _fall_back(self) -> None:
        import tempfile

        unusable = self._root
        try:
            self._root = os.path.realpath(tempfile.mkdtemp(prefix="halubox-cache-"))
            self.is_temporary = True
            self._lay_out()
        except OSError as error:
            raise SandboxError(
                f"neither {unusable} nor a temporary folder can hold the cache ({error}): set HALUBOX_CACHE"
            ) from None

    def mend(self) -> None:
        """Lay the folders out again, if somebody has removed them."""
        try:
            self._lay_out()
            if not os.path.samestat(os.stat(self.assets), os.fstat(self._assets_handle)):
                old, self._assets_handle = self._assets_handle, os.open(self.assets, os.O_PATH)
                os.close(old)
                self.generation += 1
        except OSError as error:
            raise SandboxError(f"the cache cannot be used ({error}): set HALUBOX_CACHE") from None

    def close(self) -> None:
        while self._held:
            os.close(self._held.popitem()[1])
        os.close(self._assets_handle)
        if self.is_temporary:
            _remove(self._root)

    def get(self, key: str) -> memoryview | None:
        path = f"{self._root}/entries/{key}"
        try:
            with open(path, "rb") as file:
                data = memoryview(file.read())
            os.utime(path)
        except OSError:
            return None
        return data[4:] if data[:4] == zlib.crc32(data[4:], zlib.crc32(key.encode())).to_bytes(4) else None

    def put(self, key: str, data: bytes) -> None:
        """A full disk costs only speed."""
        draft = f"{self._root}/entries/.{os.urandom(8).hex()}"
        try:
            with open(draft, "wb") as file:
                file.write(zlib.crc32(data, zlib.crc32(key.encode())).to_bytes(4))
                file.write(data)
            os.replace(draft, f"{self._root}/entries/{key}")
        except OSError:
            _remove(draft)
        self._grew(len(data))

    def demand(self, key: str) -> int:
        try:
            with open(f"{self._root}/demand/{key}", "ab") as file:
                file.write(b".")
                return file.tell()
        except OSError:
            return 1

    def find_asset(self, key: str) -> str | None:
        folder, was_held = f"{self.assets}/{key}", key in self._held
        try:
            if not was_held:
                self.mend()
                self._held[key] = os.open(f"{folder}/{MANIFEST}", os.O_RDONLY)
                fcntl.flock(self._held[key], fcntl.LOCK_SH)  # keeps other processes from evicting it
                os.utime(folder)
            with open(f"{folder}/{MANIFEST}", "rb") as file:
                stamps = msgspec.json.decode(file.read(), type=dict[str, tuple[int, int]])
                same = os.path.samestat(os.fstat(file.fileno()), os.fstat(self._held[key]))
            if same and all(_stamp(f"{folder}/{name}") == stamp for name, stamp in stamps.items()):
                return folder
        except (OSError, ValueError):
            pass
        if key in self._held:
            os.close(self._held.pop(key))
        self.losses += was_held
        return None

    def put_asset(self, key: str, files: Mapping[str, bytes]) -> str:
        self.mend()
        draft = f"{self.assets}/.{os.urandom(8).hex()}"
        try:
            self._write_asset(draft, files)
            try:
                os.rename(draft, f"{self.assets}/{key}")
            except OSError:  # another process was first, or a damaged copy is in the way
                if not self.find_asset(key):
                    _remove(f"{self.assets}/{key}")
                    os.rename(draft, f"{self.assets}/{key}")
        except OSError as error:
            if not self.find_asset(key):
                raise SandboxError(
                    f"cannot write to {self._root} ({error.strerror}): make room, or set HALUBOX_CACHE"
                ) from None
        finally:
            _remove(draft)
        folder = self.find_asset(key)
        if folder is None:
            raise SandboxError(f"the cache {self._root} does not keep its files: set HALUBOX_CACHE")
        self._grew(sum(map(len, files.values())))
        return folder

    def _write_asset(self, folder: str, files: Mapping[str, bytes]) -> None:
        os.mkdir(folder)
        for name, data in files.items():
            os.makedirs(os.path.dirname(f"{folder}/{name}"), exist_ok=True)
            with open(f"{folder}/{name}", "wb") as file:
                file.write(data)
                file.flush()
                os.fchmod(file.fileno(), 0o755)
                os.fsync(file.fileno())  # assets are checked by size and time, which a power cut can outlive
        with open(f"{folder}/{MANIFEST}", "wb") as file:
            file.write(msgspec.json.encode({name: _stamp(f"{folder}/{name}") for name in files}))
        for inner, _, _ in os.walk(folder):
            os.chmod(inner, 0o755)

    def _grew(self, size: int) -> None:
        self._until_trim -= max(size, 4096)
        if self._until_trim < 0:
            self._until_trim = self._cap // 16
            self._trim(self._cap - self._until_trim)

    def _contents(self) -> list[tuple[bool, float, int, str]]:
        """In the order of eviction: assets are dearer to make, so they go last."""
        found = []
        for kind in ("entries", "demand", "assets"):
            for entry in os.scandir(f"{self._root}/{kind}"):
                try:
                    facts = entry.stat()
                    inner = (
                        [f"{top}/{n}" for top, _, names in os.walk(entry.path) for n in names]
                        if entry.is_dir()
                        else []
                    )
                    size = max(facts.st_size, 4096) + sum(map(os.path.getsize, inner))
                except OSError:
                    continue
                if not entry.name.startswith(".") or time.time() - facts.st_mtime > ABANDONED_SECONDS:
                    found.append((kind == "assets", facts.st_mtime, size, entry.path))
        return sorted(found)

    def _trim(self, target: int) -> None:
        try:
            contents = self._contents()
        except OSError:
            return
        total = sum(size for _, _, size, _ in contents)
        for is_asset, _, size, path in contents:
            if total <= target:
                break
            if not (is_asset and _in_use(path)):
                _remove(path)
                total -= size


def _in_use(asset: str) -> bool:
    try:
        with open(f"{asset}/{MANIFEST}", "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
