"""The frames that processes exchange, for tests that play a peer."""

import struct

HELLO = 2


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def frame(kind, head, version=2, claimed_size=0):
    header = struct.pack("<4sHHQIII", b"LMLK", version, kind, claimed_size, len(head), 0, crc32c(head))
    return header + struct.pack("<I", crc32c(header)) + head


def hello(secret=""):
    texts = b"".join(bytes([len(text)]) + text.encode() for text in ("0.0.0", secret, "job"))
    return texts + struct.pack("<IQ", 1000, 2**20)


def receive_all(connection):
    """Returns when the peer has hung up."""
    received = b""
    try:
        while more := connection.recv(65536):
            received += more
    except ConnectionResetError:
        pass
    return received
