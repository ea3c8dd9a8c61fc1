//! The part of `doctor` that lists each GPU and its link.

use std::collections::BTreeMap;

use super::Diagnosis;
use crate::environment::{Card, Link, Rate, Slot, System, Vendor, advice, machine};
use crate::runner::{Prober, Survey, worker};

/// A GPU as the first runtime that sees it numbers it.
#[derive(Clone, Copy)]
struct Seen<'a> {
    survey: &'a Survey,
    device: usize,
}

/// Every GPU that a runtime or the PCI bus shows, by its address.
fn find<'a>(
    system: &System,
    surveys: &'a [Survey],
) -> BTreeMap<String, (Vendor, Option<Seen<'a>>)> {
    let mut gpus = BTreeMap::new();
    for survey in surveys {
        let Some(choice) = &survey.choice else { continue };
        for (device, gpu) in survey.devices.iter().enumerate() {
            let address = gpu.pci_address.clone().unwrap_or_default();
            let seen = Seen { survey, device };
            gpus.entry(address).or_insert((worker::vendor(choice.backend), Some(seen)));
        }
    }
    for slot in Slot::all(system) {
        gpus.entry(slot.address).or_insert((slot.vendor, None));
    }
    gpus
}

impl Diagnosis {
    pub(super) fn gpus(&mut self, system: &System, surveys: &[Survey], prober: &Prober) {
        let gpus = find(system, surveys);
        self.heading("GPUs");
        if machine::is_wsl(system) {
            self.lines.push(
                "  WSL2 hides the PCI bus, so only those that a runtime sees are listed".into(),
            );
        } else if gpus.is_empty() {
            self.lines.push("  none".into());
        }
        for (address, (vendor, seen)) in gpus {
            let card = Card::new(system, vendor, &address);
            self.lines.push(format!("  {address}: {}", describe(&card, seen)));
            let is_integrated =
                seen.is_some_and(|seen| seen.survey.devices[seen.device].integrated);
            let link = card.link().filter(|_| !is_integrated);
            let on_link = link.and_then(|link| self.link(&link, seen, prober));
            let warnings = on_link.into_iter().chain(advice::on_card(system, &card));
            self.warnings.extend(warnings.map(|warning| format!("{address}: {warning}")));
        }
        let access =
            Slot::any(system, Vendor::Amd).then(|| advice::on_amd_access(system)).flatten();
        let is_new = |cause: &String| !self.warnings.iter().any(|warning| warning.contains(cause));
        self.warnings.extend(access.filter(is_new));
    }

    /// Lists the link's hops, and returns its warning. A link with unused lanes is read again while
    /// a worker copies over it.
    fn link(&mut self, link: &Link, seen: Option<Seen>, prober: &Prober) -> Option<String> {
        self.lines.extend(link.0.iter().map(|hop| {
            format!("    link at {}: {} now, {} at most", hop.address, hop.now, hop.max)
        }));
        if !link.has_unused_lanes() {
            return advice::on_link(link, None);
        }
        let under_load = seen.and_then(|Seen { survey, device }| {
            Rate::from_facts(&Prober { device, ..*prober }.link_under_load(survey).ok()?)
        });
        self.lines.push(match under_load {
            Some(rate) => format!("    link under load: {rate}"),
            None => {
                "    link under load: not read, so its unused lanes may be idle or faulty".into()
            }
        });
        advice::on_link(link, under_load)
    }
}

fn describe(card: &Card, seen: Option<Seen>) -> String {
    let title = match seen {
        Some(Seen { survey, device }) => {
            format!("GPU {device}, {}", survey.devices[device].name.as_deref().unwrap_or("unnamed"))
        }
        None => "a GPU that no runtime sees".into(),
    };
    let node = card.numa_node().map(|node| format!("NUMA node {node}"));
    let details = [Some(title), card.architecture(), card.partition(), node];
    itertools::join(details.into_iter().flatten(), ", ")
}
