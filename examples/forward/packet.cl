// The names that a condition can use, for a capture whose link type is LINK.
//
// As in tcpdump, a byte is read only when the condition comes to it, and a condition that reads past
// the captured bytes does not match. Every read goes through read_byte, which checks its offset.

typedef struct {
    global const uchar *bytes;
    uint captured, length;
    uint network;  // Where the network header starts, after the VLAN tags that were entered.
    uint tags;     // How many those are.
    bool overrun;
} packet_t;

#define NOWHERE 0x100000000L  // The offset of a header that is not there.
#define ETHERTYPE_IP 0x0800
#define ETHERTYPE_IP6 0x86dd

// The length of the link header, and where it has an EtherType.
#if LINK == 1  // Ethernet
#define LINK_LENGTH 14
#define LINK_TYPE_AT 12
#elif LINK == 113  // Linux cooked
#define LINK_LENGTH 16
#define LINK_TYPE_AT 14
#elif LINK == 276  // Linux cooked, version 2
#define LINK_LENGTH 20
#define LINK_TYPE_AT 0
#elif LINK == 0 || LINK == 108  // BSD loopback
#define LINK_LENGTH 4
#else  // IP with nothing before it
#define LINK_LENGTH 0
#endif

packet_t open_packet(global const uchar *bytes, uint4 place) {
    packet_t packet = {bytes + place.x, place.y, place.z, LINK_LENGTH, 0, false};
    return packet;
}

uint read_byte(packet_t *p, long at) {
    if (at >= 0 && at < p->captured) return p->bytes[at];
    p->overrun = true;
    return 0;
}

uint read_16(packet_t *p, long at) { return read_byte(p, at) << 8 | read_byte(p, add_sat(at, 1L)); }
uint read_32(packet_t *p, long at) { return read_16(p, at) << 16 | read_16(p, add_sat(at, 2L)); }

uint read_type(packet_t *p) {
#ifdef LINK_TYPE_AT
    return read_16(p, p->tags ? p->network - 2 : LINK_TYPE_AT);
#elif LINK_LENGTH == 4
    // An address family, in the byte order of the machine that captured it. Each BSD has its own for IPv6.
    uint family = read_32(p, 0);
    family = family & 0xffffff ? family : family >> 24;
    return family == 2 ? ETHERTYPE_IP : family == 24 || family == 28 || family == 30 ? ETHERTYPE_IP6 : 0;
#elif LINK == 228
    return ETHERTYPE_IP;
#elif LINK == 229
    return ETHERTYPE_IP6;
#else
    uint version = read_byte(p, 0) >> 4;
    return version == 4 ? ETHERTYPE_IP : version == 6 ? ETHERTYPE_IP6 : 0;
#endif
}

bool enter_vlan(packet_t *p) {
    uint type = read_type(p);
    if (type != 0x8100 && type != 0x88a8 && type != 0x9100) return false;
    p->network += 4;
    p->tags++;
    return true;
}

float read_vlan_id(packet_t *p) {
    return p->tags || enter_vlan(p) ? read_16(p, p->network - 4) & 0xfff : NAN;
}

// The protocol that follows the fixed IP header, or -1.
int read_next(packet_t *p) {
    uint type = read_type(p);
    if (type != ETHERTYPE_IP && type != ETHERTYPE_IP6) return -1;
    return read_byte(p, p->network + (type == ETHERTYPE_IP ? 9 : 6));
}

// Like tcpdump, this looks past an IPv6 fragment header, and past no other extension.
float read_protocol(packet_t *p) {
    int next = read_next(p);
    if (next == 44 && read_type(p) == ETHERTYPE_IP6) return read_byte(p, p->network + 40);
    return next < 0 ? NAN : next;
}

bool is_fragment(packet_t *p) {
    uint type = read_type(p);
    if (type == ETHERTYPE_IP) return read_16(p, p->network + 6) & 0x3fff;
    return type == ETHERTYPE_IP6 && read_next(p) == 44;
}

long find_transport(packet_t *p) {
    uint type = read_type(p);
    if (type == ETHERTYPE_IP6) return read_next(p) == 44 ? NOWHERE : p->network + 40;
    if (type != ETHERTYPE_IP || read_16(p, p->network + 6) & 0x1fff) return NOWHERE;
    return p->network + 4 * (read_byte(p, p->network) & 15);
}

long find_payload(packet_t *p) {
    int next = read_next(p);
    long at = next == 6 || next == 17 ? find_transport(p) : NOWHERE;
    if (at == NOWHERE) return NOWHERE;
    return at + (next == 6 ? 4 * (read_byte(p, at + 12) >> 4) : 8);
}

float read_port(packet_t *p, uint offset) {
    int next = read_next(p);
    long at = next == 6 || next == 17 || next == 132 ? find_transport(p) : NOWHERE;
    return at == NOWHERE ? NAN : read_16(p, at + offset);
}

float read_icmp(packet_t *p, uint offset) {
    long at = read_next(p) == (read_type(p) == ETHERTYPE_IP ? 1 : 58) ? find_transport(p) : NOWHERE;
    return at == NOWHERE ? NAN : read_byte(p, at + offset);
}

uint read_tcp_flags(packet_t *p) {
    long at = read_next(p) == 6 ? find_transport(p) : NOWHERE;
    return at == NOWHERE ? 0 : read_byte(p, at + 13);
}

float read_ttl(packet_t *p) {
    uint type = read_type(p);
    if (type != ETHERTYPE_IP && type != ETHERTYPE_IP6) return NAN;
    return read_byte(p, p->network + (type == ETHERTYPE_IP ? 8 : 7));
}

// The IPv4 address of side 0 (the source) or 1, in IP, ARP and RARP, or -1.
long read_address(packet_t *p, uint side) {
    uint type = read_type(p);
    if (type == ETHERTYPE_IP) return read_32(p, p->network + 12 + 4 * side);
    if (type == 0x0806 || type == 0x8035) return read_32(p, p->network + 14 + 10 * side);
    return -1;
}

bool same_prefix(uint a, uint b, uint bits) { return clz(a ^ b) >= min(bits, 32u); }

bool in_net(packet_t *p, uint side, uint prefix, uint bits) {
    long address = read_address(p, side);
    return address >= 0 && same_prefix(address, prefix, bits);
}

bool in_net6(packet_t *p, uint side, ushort8 prefix, uint bits) {
    if (read_type(p) != ETHERTYPE_IP6) return false;
    uint4 joined = upsample(prefix.even, prefix.odd);
    uint words[4] = {joined.x, joined.y, joined.z, joined.w};
    for (uint word = 0; word < 4 && 32 * word < bits; word++) {
        uint value = read_32(p, p->network + 8 + 16 * side + 4 * word);
        if (!same_prefix(value, words[word], bits - 32 * word)) return false;
    }
    return true;
}

#define len ((uint)packet_.length)
#define caplen ((uint)packet_.captured)
#define u8(at) read_byte(&packet_, at)
#define u16(at) read_16(&packet_, at)
#define u32(at) read_32(&packet_, at)
#define l3 ((long)packet_.network)
#define l4 find_transport(&packet_)
#define payload find_payload(&packet_)
#define has_l4 (l4 != NOWHERE)

#define ether_type read_type(&packet_)
#define vlan enter_vlan(&packet_)
#define vlan_id read_vlan_id(&packet_)
#define ip (ether_type == ETHERTYPE_IP)
#define ip6 (ether_type == ETHERTYPE_IP6)
#define arp (ether_type == 0x0806)
#define rarp (ether_type == 0x8035)

#define proto read_protocol(&packet_)
#define ttl read_ttl(&packet_)
#define fragment is_fragment(&packet_)
#define tcp (proto == 6)
#define udp (proto == 17)
#define sctp (proto == 132)
#define icmp (ip && proto == 1)
#define icmp6 (ip6 && proto == 58)

#define IP(a, b, c, d) ((uint)(a) << 24 | (b) << 16 | (c) << 8 | (d))
#define src_ip read_address(&packet_, 0)
#define dst_ip read_address(&packet_, 1)
#define src_net(prefix, bits) in_net(&packet_, 0, prefix, bits)
#define dst_net(prefix, bits) in_net(&packet_, 1, prefix, bits)
#define net(prefix, bits) (src_net(prefix, bits) || dst_net(prefix, bits))
#define host(address) net(address, 32)

#define IP6(a, b, c, d, e, f, g, h) ((ushort8)(a, b, c, d, e, f, g, h))
#define src_net6(prefix, bits) in_net6(&packet_, 0, prefix, bits)
#define dst_net6(prefix, bits) in_net6(&packet_, 1, prefix, bits)
#define net6(prefix, bits) (src_net6(prefix, bits) || dst_net6(prefix, bits))
#define host6(address) net6(address, 128)

#define src_port read_port(&packet_, 0)
#define dst_port read_port(&packet_, 2)
#define port(number) (src_port == (number) || dst_port == (number))
#define icmp_type read_icmp(&packet_, 0)
#define icmp_code read_icmp(&packet_, 1)
#define tcp_flags read_tcp_flags(&packet_)
#define FIN 0x01
#define SYN 0x02
#define RST 0x04
#define PSH 0x08
#define ACK 0x10
#define URG 0x20
