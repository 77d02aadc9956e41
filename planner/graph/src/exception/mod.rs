//! Which exceptions a handler catches.

mod class;

pub use self::class::Exception;

impl Exception {
    /// Whether this is `class` or one of its subclasses. What `give_up` raises is no `Exception`, and all else is one.
    pub fn is_a(self, class: Self) -> bool {
        if self == Self::GiveUp || class == Self::GiveUp {
            return self == class;
        }
        self == class || class == Self::Exception || self.parents().iter().any(|parent| parent.is_a(class))
    }
}
