pub mod theme { #[derive(Clone,Copy,Debug,clap::ValueEnum)] pub enum Palette{Auto} pub struct Theme; impl Theme { pub fn from_environment(_:Option<Palette>,_:bool)->Self{Self} } }
