// Stands in for is-in-ci. Where CI is set, Ink would draw nothing until it exits, and a card would take keys unseen.
export default false;
