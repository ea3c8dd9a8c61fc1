//! The labels here follow the format strings of HIP 5.7 to 7.2 and of CUDA 13.

use itertools::Itertools;

use super::parse;
use crate::suites::graph::notation;

/// A cluster as both runtimes write it, from each node's shape and label.
fn cluster(graph: usize, nodes: &[(&str, &str)], edges: &[(usize, usize)]) -> String {
    let name = |node: usize| format!("\"graph_{graph}_node_{node}\"");
    let mut text =
        format!("subgraph cluster_{graph} {{\nlabel=\"graph_{graph}\"graph[style=\"dashed\"];\n");
    for (node, (shape, label)) in nodes.iter().enumerate() {
        text += &format!("{}[style=\"bold\"shape=\"{shape}\"label=\"{label}\"];\n\n", name(node));
    }
    for &(from, to) in edges {
        text += &format!("{} -> {} [headlabel=0];\n", name(from), name(to));
    }
    text + "}\n"
}

fn dump(clusters: &[String]) -> String {
    format!("digraph dot {{\n{}}}\n", clusters.concat())
}

#[track_caller]
fn shape(text: &str) -> String {
    notation::write(&parse(text).unwrap())
}

#[track_caller]
fn refusal(text: &str) -> String {
    parse(text).unwrap_err().to_string()
}

#[track_caller]
fn assert_nodes(cases: &[(&str, &str, &str)]) {
    for &(node_shape, label, expected) in cases {
        assert_eq!(shape(&dump(&[cluster(1, &[(node_shape, label)], &[])])), expected, "{label}");
    }
}

const KERNEL: (&str, &str) = ("octagon", "0\nadd\n");

#[test]
fn plain_labels_give_each_type_and_size() {
    assert_nodes(&[
        ("octagon", "0\n_Z3addPf\n", "k"),
        ("octagon", "0\nMEMCPY\n", "k"),
        ("octagon", "0\ngraph_2\nStreamId:1", "k"),
        ("octagon", "0 (topoId: 3)\nadd\n(Disabled)", "disabled"),
        ("trapezium", "1\nMEMCPY\n(DtoD,18432)", "copy18432"),
        ("trapezium", "1\nMEMCPY\n(DtoD)\nStreamId:2\nDeviceId:0", "pitched0"),
        ("trapezium", "1\nMEMCPY\nStreamId:3", "pitched0"),
        ("trapezium", "1 (topoId: 4)\nMEMCPY\n(HtoD,64)\n", "upload64"),
        ("trapezium", r"1\nMEMCPY\n(DtoH,8)", "download8"),
        ("trapezium", "1\nMEMCPY\n(,512)", "copy512"),
        ("trapezium", "1\nMEMCPY\n(HtoH,8)", "other"),
        ("invtrapezium", "2\nMEMSET\n(255,640)\nStreamId:0", "memset640"),
        ("rectangle", "3\nEMPTY", "empty"),
        ("rectangle", "3\nHOST\nfn: 0x00005595\nuserData: 0x00000000", "host"),
        ("rectangle", "3\nEVENT_RECORD", "event"),
        ("rectangle", "3\nEVENT_WAIT\nevent: 0x00005595", "event"),
        ("rectangle", "3\nMEM_ALLOC", "allocation"),
        ("rectangle", "3\nEXT_SEMAS_WAIT", "other"),
    ]);
}

#[test]
fn verbose_labels_give_each_type_and_size() {
    let copy = |kind: &str, pitch: usize, [width, height]: [usize; 2]| {
        format!(
            "{{\nMEMCPY\n| {{{{ID | node handle}} | {{2 (topoId: 1) | 0x55E7}}}}\n| {{kind | {kind}}}\n\
             | {{{{srcPtr | dstPtr}} | {{pitch | ptr | xsize | ysize | pitch | ptr | xsize | ysize}} \
             | {{{pitch} | 0x76EF | 0 | 0 | {pitch} | 0x76F0 | 0 | 0}}}}\n| {{{{srcPos | {{{{x | 0}} \
             | {{y | 0}} | {{z | 0}}}}}} | {{Extent | {{{{Width | {width}}} | {{Height | {height}}} \
             | {{Depth | 1}}}}}}}}\n}}"
        )
    };
    assert_nodes(&[
        (
            "record",
            "{KERNEL\n| {ID | 0 (topoId: 3) | add\\<\\<\\<\\{16,2\\},128,0\\>\\>\\>}\n}",
            "k",
        ),
        ("record", "{\nKERNEL\n| {ID | 0 | add}\n| {priority | 0}\n}", "k"),
        ("record", &copy("DtoD (DEVICE to DEVICE)", 0, [4096, 1]), "copy4096"),
        ("record", &copy("DtoD", 4096, [4096, 1]), "pitched4096"),
        ("record", &copy("DtoD", 0, [64, 3]), "pitched192"),
        ("record", &copy("HtoD (HOST PINNED to DEVICE)", 0, [16, 1]), "upload16"),
        ("record", &copy("DtoH", 0, [16, 1]), "download16"),
        (
            "record",
            "{MEMSET\n| {{ID | node handle | dptr | pitch | value | elementSize | width | height} \
             | {0 (topoId: 20) | 0x0A00 | 0x7FC4 | 0 | 7 | 4 | 160 | 1}}}",
            "memset640",
        ),
        (
            "record",
            "{\nMEMSET\n| {{ID | node handle | dptr | pitch | value | elementSize | width | height \
             | depth} | {5 | 0x0a00 | 0x7fc4 | 256 | 7 | 2 | 100 | 3 | 1}}}\nStreamId:9",
            "memset600",
        ),
        ("record", "{MEM_FREE\n| {{dptr} | {0x7FC4}}}", "allocation"),
    ]);
}

#[test]
fn the_unclosed_style_of_a_hip_kernel_is_read() {
    let text =
        dump(&[cluster(0, &[("record", "0\nadd\n\\<\\<\\<(1,1,1),(64,1,1),0\\>\\>\\>")], &[])]);
    assert_eq!(shape(&text.replace("bold\"shape", "bold\nshape")), "k");
}

#[test]
fn nodes_keep_their_order_as_far_as_their_edges_allow() {
    let nodes = [("rectangle", "0\nEMPTY"), KERNEL, ("rectangle", "2\nHOST"), KERNEL];
    let text = dump(&[cluster(1, &nodes, &[(2, 0), (1, 0), (1, 0)])]);
    assert_eq!(shape(&text), "k host empty^2,1 k");
}

#[test]
fn the_segments_of_a_hip_dump_change_nothing() {
    let text = "digraph dot {\nsubgraph cluster_0 {\nlabel=\"graph_0\"graph[style=\"dashed\"];\n\
        subgraph cluster_segment_0 {\nlabel=\"Segment 0\\nStream: 0\";\nstyle=\"rounded,filled\";\n\
        \"graph_0_node_0\"[shape=\"octagon\"label=\"0\na\n\",fillcolor=\"red\",style=\"filled\"];\n}\n\
        subgraph cluster_segment_1 {\n\"graph_0_node_1\"[shape=\"octagon\"label=\"1\nb\n\"];\n}\n\
        \"graph_0_node_0\" -> \"graph_0_node_1\"\n}\n}\n";
    assert_eq!(shape(text), "k k^1");
}

#[test]
fn nodes_are_ordered_by_their_numbers_however_they_are_listed() {
    let node = |(number, kind): &(usize, &str)| {
        format!("\"graph_0_node_{number}\"[shape=\"rectangle\"label=\"{number}\n{kind}\"];\n")
    };
    for nodes in [(9, "EMPTY"), (10, "HOST"), (11, "EVENT_WAIT")].iter().permutations(3) {
        assert_eq!(shape(&dump(&[nodes.into_iter().map(node).join("")])), "empty host event");
    }
}

#[test]
fn a_child_graph_takes_the_place_of_each_node_that_launches_it() {
    let child = ("rectangle", "1\ngraph_2");
    let text = dump(&[
        cluster(1, &[KERNEL, child, child], &[(0, 1), (1, 2)]),
        cluster(2, &[KERNEL, KERNEL], &[]),
    ]);
    assert_eq!(shape(&text), "k k^1 k^2 child^2,1 k^1 k^2 child^2,1");
    assert_eq!(shape(&dump(&[cluster(1, &[KERNEL, child], &[(0, 1)])])), "k child^1");
}

#[test]
fn the_bodies_of_a_conditional_node_are_left_out() {
    let label =
        "{\nCONDITIONAL\n| {Conditional Type| IF}\n| {True | graph_2}\n| {False| graph_3}\n}";
    let bodies = [2, 3].map(|graph| cluster(graph, &[KERNEL], &[]));
    let top = cluster(1, &[KERNEL, ("record", label)], &[(0, 1)]);
    assert_eq!(shape(&dump(&[top, bodies.concat()])), "k conditional^1");
}

#[test]
fn a_dump_gives_one_shape_however_it_was_saved() {
    let clean = dump(&[cluster(1, &[KERNEL, ("trapezium", "1\nMEMCPY\n(HtoD,64)")], &[(0, 1)])]);
    for saved in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\n\n  "),
        format!("My \"graph:\n```dot\n{clean}```\n"),
        clean.replace("digraph dot {", "strict DiGraph {\n// a \" comment\n/* and } another */"),
    ] {
        assert_eq!(shape(&saved), "k upload64^1", "{saved}");
    }
}

#[test]
fn a_graph_written_by_hand_is_of_kernels() {
    assert_eq!(shape("digraph { rankdir=LR; a -> b -> d; a -> c:n -> d }"), "k k^1 k^2 k^2,1");
    assert_eq!(shape("digraph { a -> {b, c} -> d }"), "k k^1 k^2 k^2,1");
    assert_eq!(shape("digraph { {a b} -> c [color=red]; d }"), "k k k^2,1 k");
    let drawn =
        r#"digraph { a [shape=rectangle]; b [shape=record label="graph_1"]; c [label=EMPTY] }"#;
    assert_eq!(shape(drawn), "k k empty");
}

#[test]
fn a_cycle_is_refused_with_its_nodes() {
    assert_eq!(
        refusal("digraph { end; start -> a -> b -> c -> a; c -> end }"),
        r#"the graph has a cycle: "c" -> "a" -> "b" -> "c""#
    );
    assert!(refusal("digraph { a -> a }").ends_with(r#"cycle: "a" -> "a""#));
    let launches = |graph, child| cluster(graph, &[("rectangle", child)], &[]);
    let mutual = [launches(1, "0\ngraph_2"), launches(2, "0\ngraph_1")];
    assert!(refusal(&dump(&mutual)).contains("cycle"));
    assert!(refusal(&dump(&[launches(0, "0\ngraph_1"), mutual.concat()])).contains("cycle"));
}

#[test]
fn a_graph_past_a_limit_is_refused() {
    let nodes = |count: usize| format!("digraph {{ {} }}", (0..count).join(" "));
    assert_eq!(parse(&nodes(10_000)).unwrap().0.len(), 10_000);
    assert!(refusal(&nodes(10_001)).contains("more than 10,000 nodes"));
    let edges = (0..320).array_combinations().map(|[from, to]| format!("{from}->{to}")).join(" ");
    assert!(refusal(&format!("digraph {{ {edges} }}")).contains("more than 50,000 edges"));

    let nested = |depth: usize, children: usize| {
        let level = |graph: usize| {
            let label = format!("0\ngraph_{}", graph + 1);
            cluster(graph, &vec![("rectangle", &label[..]); children], &[])
        };
        dump(&(0..depth).map(level).collect::<Vec<_>>())
    };
    assert!(refusal(&nested(60, 2)).contains("more than 10,000 nodes"));
    assert!(refusal(&nested(100, 1)).contains("over 64 deep"));
}

#[test]
fn a_damaged_dump_is_refused_with_the_cause() {
    let whole = dump(&[cluster(1, &[KERNEL, KERNEL], &[(0, 1)])]);
    for length in "digraph dot {".len()..whole.trim_end().len() {
        assert!(parse(&whole[..length]).is_err(), "{}", &whole[..length]);
    }
    assert!(refusal(&whole[..whole.len() / 2]).contains("cut off"));
    assert!(refusal(&whole.repeat(2)).contains("several graphs"));
    assert!(refusal("{\"schema\": 1}").contains("no dump of hipGraphDebugDotPrint"));
    assert!(refusal("digraph dot {\n}").contains("no nodes"));
    assert!(refusal("digraph {\na ->\n] }").starts_with("line 3 has \"]\""));
    let dangling = dump(&[cluster(1, &[KERNEL], &[(0, 1)])]);
    assert!(refusal(&dangling).contains("\"graph_1_node_1\", which the dump does not describe"));
}
