"""Which network addresses a download may reach. Nothing here touches the network."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from foundation.errors import UserError

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

NAT64 = IPv6Network("64:ff9b::/96")
PUBLIC_V6 = IPv6Network("2000::/3")
# Older releases of Python treat parts of these as global.
SPECIAL = (IPv4Network("192.0.0.0/24"), IPv6Network("2001::/23"), IPv6Network("3fff::/20"))


def parse_networks(text: str) -> list[Network]:
    """From a setting such as `127.0.0.1, 10.0.0.0/8`."""
    try:
        return [ip_network(part, strict=False) for part in text.replace(",", " ").split()]
    except ValueError:
        raise UserError(
            "FACETALLY_ALLOW_ADDRESSES must list addresses or networks, such as "
            f"127.0.0.1,10.0.0.0/8, not '{text}'."
        ) from None


def block_reason(text: str, allowed: Iterable[Network] = (), *, offline: bool = False) -> str:
    """What kind of address this is if it is blocked, or else an empty string."""
    address = _unwrap_ipv4(ip_address(text.partition("%")[0]))
    if any(address in network for network in allowed):
        return ""
    if address.is_loopback:
        return "a loopback address"
    if address.is_link_local:
        return "a link-local address"
    special = address.is_multicast or any(address in network for network in SPECIAL)
    if special or not address.is_global or (address.version == 6 and address not in PUBLIC_V6):
        return "a private or reserved address"
    return "a public address, and FACETALLY_OFFLINE is set" if offline else ""


def _unwrap_ipv4(address: Address) -> Address:
    """Some IPv6 addresses only wrap an IPv4 address."""
    if isinstance(address, IPv4Address):
        return address
    if address in NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address
