//! The labs' descriptions without their simulators: all that the page's own module needs.

use super::info::Info;
use super::link::Parsed;
use super::scenario::{Place, Scenario};

pub struct Directory(pub(crate) &'static [&'static Info]);

impl Directory {
    /// In the order in which they are shown.
    pub fn labs(&self) -> &'static [&'static Info] {
        self.0
    }

    /// Reads a whole URL, a fragment, or a lab's name with a query.
    pub fn parse(&self, link: &str) -> Parsed {
        Parsed::of(link, self.0)
    }

    /// Each lab's tile on the overview of this schema.
    pub fn tiles(&self, overview: &Scenario) -> Vec<Scenario> {
        self.0.iter().map(|lab| (lab.tile)(overview.at(Place::Lab(lab)))).collect()
    }

    /// What a newcomer may have seen on a server, each with the lab that shows it on this schema.
    pub fn symptoms(&self, overview: &Scenario) -> Vec<(&'static str, Scenario)> {
        let mut symptoms = Vec::new();
        for lab in self.0 {
            for symptom in lab.extras.symptoms {
                symptoms.push((symptom.label, overview.at(Place::Lab(lab)).with_keys_of(symptom)));
            }
        }
        symptoms
    }
}
