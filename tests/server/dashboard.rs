//! The dashboard, through plain requests and in a browser.

mod browser;
mod chromium;
mod forms;
mod login;
mod pages;
mod samples;
mod screenshots;
mod tasks;
mod visitor;
