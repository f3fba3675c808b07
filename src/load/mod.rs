//! The background loader: arguments in, snapshots out.

mod by_time;
mod copies;
mod excerpt;
mod feed;
mod in_place;
mod intake;
mod interleaved;
mod loader;
mod misreading;
mod overlap;
mod part_text;
mod publisher;
mod recognise;
mod restore;
mod rewritten;
mod sample;
mod schedule;
mod second_process;
mod source_ids;
mod spooled;
mod stages;
mod stream_origin;
mod succession;
mod watch;
mod years;

use std::sync::Arc;
use std::thread;

use crate::index::log::Log;
use crate::source::argument::Argument;
use loader::Loader;
pub use loader::Options;
use publisher::Subscriber;

/// The newest snapshot of a load. Dropping the last receiver cancels the load.
pub type Snapshots = tokio::sync::watch::Receiver<Arc<Log>>;

/// Loads in the background, publishing as it goes, then keeps an eye on the files.
pub fn start(mut arguments: Vec<Argument>, options: &Options) -> Snapshots {
    if options.open_settings.follow {
        arguments = Argument::join_restarts(arguments);
    }
    let (sender, snapshots) = tokio::sync::watch::channel(Arc::new(Log::unread()));
    let loader = Loader::new(options, &arguments, Subscriber::Viewer(sender));
    thread::spawn(move || {
        thread::scope(|scope| {
            scope.spawn(|| loader.cancel_when_unwatched());
            loader.cancel_on_panic(|| {
                schedule::load_all(&loader, arguments);
                loader.publisher.finish();
                watch::watch(&loader.publisher, loader.cancellation());
            });
            loader.cancellation().cancel();
        });
    });
    snapshots
}

/// Loads to the end. `progress` gets the bytes read and the total, which is zero if unknown.
pub fn read(
    arguments: Vec<Argument>,
    options: &Options,
    progress: impl Fn(u64, u64) + Send + Sync + 'static,
) -> Arc<Log> {
    let loader = Loader::new(options, &arguments, Subscriber::Progress(Box::new(progress)));
    schedule::load_all(&loader, arguments);
    loader.publisher.finish()
}
