//! Each condition selects the packets that tcpdump selects for its counterpart.

use super::scene::Scene;
use super::traffic::{ETHERNET, Format};

/// Conditions with tcpdump's words for them, for every link type.
const ON_IP: &[(&str, &str)] = &[
    ("udp && dst_port == 53", "udp and dst port 53"),
    ("tcp", "tcp"),
    ("udp", "udp"),
    ("sctp", "sctp"),
    ("!tcp", "not tcp"),
    ("icmp || icmp6", "icmp or icmp6"),
    ("proto == 132", "proto 132"),
    ("port(53)", "port 53"),
    ("!port(53)", "not port 53"),
    ("src_port == 0", "src port 0"),
    ("dst_port != 80", "not dst port 80"),
    ("dst_port < 1024", "dst portrange 0-1023"),
    ("tcp && src_port >= 1024", "tcp src portrange 1024-65535"),
    ("len > 100", "greater 101"),
    ("len <= 60 || udp", "less 60 or udp"),
    ("u8(30) & 1", "link[30] & 1 != 0"),
    ("!(u32(60) > 0x80000000)", "not link[60:4] > 0x80000000"),
];

const ON_IPV4: &[(&str, &str)] = &[
    ("ip", "ip"),
    ("host(IP(10,0,0,1))", "host 10.0.0.1"),
    ("src_ip == IP(192,168,1,5)", "src host 192.168.1.5"),
    ("dst_ip == IP(255,255,255,255)", "dst host 255.255.255.255"),
    ("net(IP(10,0,0,0), 9)", "net 10.0.0.0/9"),
    (
        "ip && !dst_net(IP(10,0,0,0), 8)",
        "ip and not dst net 10.0.0.0/8",
    ),
    ("ip && ttl < 2", "ip[8] < 2"),
    ("ip && fragment", "ip[6:2] & 0x3fff != 0"),
    ("icmp && icmp_type == 8", "icmp[icmptype] == icmp-echo"),
    ("icmp && icmp_code < 2", "icmp[icmpcode] < 2"),
    (
        "ip && (tcp_flags & (SYN | ACK)) == SYN",
        "tcp[tcpflags] & (tcp-syn | tcp-ack) == tcp-syn",
    ),
    (
        "ip && tcp_flags & (FIN | RST)",
        "tcp[tcpflags] & (tcp-fin | tcp-rst) != 0",
    ),
    (
        "ip && udp && has_l4 && u16(l4 + 2) % 2",
        "udp[2:2] & 1 != 0",
    ),
    ("ip && (u8(l3) & 15) > 5", "ip[0] & 15 > 5"),
    (
        "ip && tcp && u32(payload) == 0x47455420",
        "tcp[(tcp[12] >> 4) * 4 : 4] == 0x47455420",
    ),
    ("ip && udp && u8(payload) == 'G'", "udp[8] == 71"),
];

const ON_IPV6: &[(&str, &str)] = &[
    ("ip6", "ip6"),
    ("ip6 && tcp && dst_port == 443", "ip6 and tcp dst port 443"),
    ("ip6 && ttl == 255", "ip6[7] == 255"),
    ("ip6 && fragment", "ip6[6] == 44"),
    (
        "icmp6 && icmp_type == 135",
        "ip6[6] == 58 and ip6[40] == 135",
    ),
    ("host6(IP6(0xfe80,0,0,0,0,0,0,1))", "host fe80::1"),
    (
        "src_net6(IP6(0x2001,0xdb8,0,0,0,0,0,0), 33)",
        "src net 2001:db8::/33",
    ),
    (
        "dst_net6(IP6(0x2001,0xdb8,0,0,0,0,0,0), 32)",
        "dst net 2001:db8::/32",
    ),
];

const ON_ETHERTYPES: &[(&str, &str)] = &[
    ("arp", "arp"),
    ("rarp", "rarp"),
    ("!ip && !ip6", "not ip and not ip6"),
    ("dst_port == 53 || arp", "dst port 53 or arp"),
    ("arp && host(IP(10,0,0,2))", "arp host 10.0.0.2"),
    ("ether_type == 0x88cc", "ether proto 0x88cc"),
];

const ON_ETHERNET: &[(&str, &str)] = &[
    ("vlan", "vlan"),
    ("!vlan", "not vlan"),
    ("vlan_id == 100", "vlan 100"),
    ("vlan && udp && dst_port == 53", "vlan and udp dst port 53"),
    ("udp || (vlan && udp)", "udp or (vlan and udp)"),
    ("vlan && vlan && ip6", "vlan and vlan and ip6"),
    (
        "vlan_id == 100 && vlan && vlan_id == 200",
        "vlan 100 and vlan 200",
    ),
    ("vlan && host(IP(10,0,0,1))", "vlan and host 10.0.0.1"),
    ("u8(0) & 1", "ether multicast"),
];

fn assert_agrees(format: Format, count: u32, pairs: &[(&str, &str)]) {
    let scene = Scene::new(&format.capture(format.link.into(), count));
    let mut words = ["@in.pcap", "--to", "@all"].map(String::from).to_vec();
    for (index, (condition, _)) in pairs.iter().enumerate() {
        words.extend(["--to".into(), format!("@{index}={condition}")]);
    }
    let (status, report) = scene.forward(&words);
    assert_eq!(status, 0, "{report}");
    assert!(scene.read("all") == scene.read("in.pcap"));

    let everything = scene.tcpdump("in.pcap", "").len();
    let differs = |(index, (_, filter)): &(usize, &(&str, &str))| {
        let expected = scene.tcpdump("in.pcap", filter);
        let tells_apart = 24 < expected.len() && expected.len() < everything;
        assert!(tells_apart, "`{filter}` shows nothing on {format:?}");
        scene.tcpdump(&index.to_string(), "") != expected
    };
    let different: Vec<_> = pairs.iter().enumerate().filter(differs).collect();
    assert!(different.is_empty(), "{format:?}: {different:#?}");
}

#[test]
fn conditions_agree_with_tcpdump_on_ethernet() {
    let pairs = [ON_IP, ON_IPV4, ON_IPV6, ON_ETHERTYPES, ON_ETHERNET].concat();
    assert_agrees(Format::of(ETHERNET), 20_000, &pairs);
}

#[test]
fn conditions_agree_with_tcpdump_on_other_link_types() {
    let (any, v4, v6) = (ON_IP[0], ON_IPV4[1], ON_IPV6[5]);
    for link in [113, 276] {
        assert_agrees(Format::of(link), 2000, &[any, v4, v6, ON_ETHERTYPES[0]]);
    }
    for link in [0, 108, 101] {
        assert_agrees(Format::of(link), 2000, &[any, v4, v6]);
    }
    assert_agrees(Format::of(228), 2000, &[any, v4]);
    assert_agrees(Format::of(229), 2000, &[any, v6]);
}

#[test]
fn both_byte_orders_and_both_units_of_time_are_kept() {
    for (big_endian, nanoseconds) in [(false, true), (true, false), (true, true)] {
        for link in [ETHERNET, 0] {
            let format = Format {
                link,
                big_endian,
                nanoseconds,
            };
            assert_agrees(format, 1000, &[ON_IP[0], ON_IPV4[1], ON_IPV6[5]]);
        }
    }
}

#[test]
fn order_is_kept_across_batches() {
    let pairs = [ON_IP[0], ON_IPV4[1], ON_IPV6[5]];
    assert_agrees(Format::of(ETHERNET), 140_000, &pairs);
}
