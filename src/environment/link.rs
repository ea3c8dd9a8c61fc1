//! The PCIe link between a GPU and the processor.

use std::fmt;
use std::path::Path;

use super::system::{name, number, read};
use super::{Facts, known};

/// A speed in GT/s and a number of lanes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    pub speed: f64,
    pub lanes: u32,
}

impl Rate {
    pub fn of_generation(generation: u32, lanes: u32) -> Option<Self> {
        let speed = *[2.5, 5.0, 8.0, 16.0, 32.0, 64.0].get(generation.checked_sub(1)? as usize)?;
        Some(Self { speed, lanes })
    }

    /// One direction's ceiling in GB/s, after line coding.
    pub fn ceiling(self) -> f64 {
        let coding = match self.speed {
            ..=5.0 => 8.0 / 10.0,
            ..=32.0 => 128.0 / 130.0,
            _ => 242.0 / 256.0,
        };
        self.speed * f64::from(self.lanes) * coding / 8.0
    }

    /// The rate that [`Link::facts`] has recorded.
    pub fn from_facts(facts: &Facts) -> Option<Self> {
        let speed = facts.get("link.speed")?.strip_suffix(" GT/s")?.parse().ok()?;
        let lanes = facts.get("link.width")?.strip_prefix('x')?.parse().ok()?;
        Some(Self { speed, lanes })
    }

    fn slower(self, other: Self) -> Self {
        if other.ceiling() < self.ceiling() { other } else { self }
    }

    fn read(device: &Path, which: &str) -> Option<Self> {
        let speed = number(&device.join(format!("{which}_link_speed")))?;
        let lanes = number(&device.join(format!("{which}_link_width")))? as u32;
        // A function without a link of its own says 0, 63 or 255 lanes.
        (speed > 0.0 && (1..=32).contains(&lanes)).then_some(Self { speed, lanes })
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} GT/s x{}", self.speed, self.lanes)
    }
}

/// A port on the way to the processor.
#[derive(Clone, Debug)]
pub struct Hop {
    pub address: String,
    pub now: Rate,
    pub max: Rate,
    /// It is the GPU, or a switch on the GPU's own card.
    pub is_on_card: bool,
}

/// Never empty. The GPU comes first, and the root port last.
#[derive(Clone, Debug)]
pub struct Link(pub Vec<Hop>);

impl Link {
    /// A Radeon or an Instinct reports the link to a switch on its own card, so every bridge above
    /// `device` is read too. In a virtual machine, other vendors' bridges are emulated and report
    /// made-up rates.
    pub fn read(device: &Path, is_virtual: bool) -> Option<Self> {
        let device = device.canonicalize().ok()?;
        let vendor = |port: &Path| read(&port.join("vendor"));
        let is_on_card = |port: &Path| vendor(port) == vendor(&device);
        let ports = device.ancestors().take_while(|port| port.join("vendor").exists());
        let hops: Vec<Hop> = ports
            .filter(|port| !is_virtual || is_on_card(port))
            .filter_map(|port| {
                let now = Rate::read(port, "current")?;
                let max = Rate::read(port, "max").unwrap_or(now);
                Some(Hop { address: name(port), now, max, is_on_card: is_on_card(port) })
            })
            .collect();
        (!hops.is_empty()).then_some(Self(hops))
    }

    /// The rate of the slowest hop. An idle link lowers its speed to save power, and a Radeon's also
    /// drops lanes. So unless the link is `loaded`, each hop counts with its maximum.
    pub fn slowest(&self, loaded: bool) -> Rate {
        let rate = |hop: &Hop| if loaded { hop.now } else { hop.max };
        self.0.iter().map(rate).fold(rate(&self.0[0]), Rate::slower)
    }

    /// Whether fewer lanes are in use than every port on the way has. Only a second reading under
    /// load tells a faulty link from an idle one.
    pub fn has_unused_lanes(&self) -> bool {
        let in_use = self.0.iter().map(|hop| hop.now.lanes).min();
        let available = self.0.iter().map(|hop| hop.max.lanes).min();
        in_use < available
    }

    /// What the card could do in any slot. One that is wired for 8 lanes still has 16 between its
    /// switch and its GPU.
    pub fn capability(&self) -> Rate {
        let on_card = self.0.iter().filter(|hop| hop.is_on_card);
        on_card.map(|hop| hop.max).fold(self.0[0].max, Rate::slower)
    }

    /// For a link under load.
    pub fn facts(&self) -> Facts {
        let slowest = self.slowest(true);
        let capability = self.capability();
        let hops: Vec<String> = self.0.iter().map(|hop| hop.now.to_string()).collect();
        known([
            ("link.speed", Some(format!("{} GT/s", slowest.speed))),
            ("link.width", Some(format!("x{}", slowest.lanes))),
            ("link.max_speed", Some(format!("{} GT/s", capability.speed))),
            ("link.max_width", Some(format!("x{}", capability.lanes))),
            ("link.hops", Some(hops.join(", "))),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_generation_has_its_coding() {
        let ceiling = |generation| Rate::of_generation(generation, 16).unwrap().ceiling();
        let tenths = [2, 3, 5, 6].map(|generation| (ceiling(generation) * 10.0).round());
        assert_eq!(tenths, [80.0, 158.0, 630.0, 1210.0]);
    }
}
