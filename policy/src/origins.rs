//! The hosts and mail domains that a run may reach. This is an extra layer: it can only deny a call, and no promise rests on it.

use crate::Policy;
use crate::call::audience::Audience;
use bactrian_label::Identity;

/// The rule that denies a call which would reach beyond [`Settings::origins`](crate::Settings::origins).
pub const ORIGINS: &str = "origins";

impl Policy {
    /// Why `audience` is not known to be within the origins, if any are set.
    pub(crate) fn beyond_origins(&self, audience: &Audience) -> Option<String> {
        let (origins, people) = (self.0.origins.as_ref()?, self.people());
        if audience.public {
            return Some("anyone may see this call, so it could reach beyond `origins`".to_owned());
        }
        let mut others = audience.everyone(people).into_iter().filter(|who| Some(*who) != people.user());
        others.find_map(|who| match if let Identity::Host(host) = who { Some(&**host) } else { who.domain() } {
            Some(place) => (!origins.has(place)).then(|| format!("{place} is not among the `origins`")),
            // The members of a group are in the audience too, and are judged in its place.
            None if people.is_group(who) => None,
            None => Some(format!("{who} has no host or mail domain, so it could be beyond `origins`")),
        })
    }
}
